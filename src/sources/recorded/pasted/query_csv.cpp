// The CSV of `nvidia-smi --query-gpu`, with its header. A spreadsheet may have changed its separator and added quotes.
#include "base/text.hpp"
#include "model/products.hpp"
#include "sources/recorded/dump_rows.hpp"
#include "sources/recorded/pasted/line_reader.hpp"
#include "sources/recorded/pasted/words.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope::pasted {
namespace {

struct CsvColumn {
  std::optional<FieldId> id;  ///< Nothing for a field that is newer than we are
  std::string unit;
};

std::string_view unquoted(std::string_view cell) {
  cell = trim(cell.substr(0, cell.find('\0')));
  return cell.size() > 1 && cell.front() == '"' && cell.back() == '"' ? trim(cell.substr(1, cell.size() - 2)) : cell;
}

// nvidia-smi quotes nothing, and puts a space after each comma. A spreadsheet quotes a cell that holds the separator.
std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  bool in_quotation = false;
  std::size_t start = 0;
  for (std::size_t i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') in_quotation = !in_quotation;
    if (i < line.size() && (in_quotation || line[i] != separator)) continue;
    cells.push_back(unquoted(line.substr(start, i - start)));
    start = i + 1;
  }
  return cells;
}

// Someone may have retyped "driver_version" as "Driver Version".
std::optional<FieldId> field_by_heading(std::string_view name) {
  if (equal_ignoring_case(name, "kmd_version")) return field("driver_version");
  if (!contains(name, " ")) return find_field(name);
  const auto same_letter = [](char known, char typed) {
    return known == typed || (typed == ' ' && (known == '_' || known == '.'));
  };
  const std::string typed = lower(name);
  const auto* found = std::ranges::find_if(
      catalogue, [&](const Field& row) { return std::ranges::equal(row.name, typed, same_letter); });
  return found == std::end(catalogue) ? std::nullopt : find_field(found->name);
}

// "memory.total [MiB]"
CsvColumn column_named(std::string_view heading) {
  const auto bracket = heading.ends_with(']') ? heading.rfind('[') : std::string_view::npos;
  CsvColumn column{field_by_heading(trim(heading.substr(0, bracket)))};
  if (bracket != std::string_view::npos) column.unit = heading.substr(bracket + 1, heading.size() - bracket - 2);
  if (column.id && describe(*column.id).kind.unit == Unit::celsius) column.unit = "C";
  return column;
}

// The time names no zone, and the others are gpuscope's own words.
bool is_left_out(FieldId id) {
  return id == field("timestamp") || id == field("host") || id == field("state") || id == field("health") ||
         id == field("health.findings") || id == field("mig.index");
}

// Its time of day in seconds, from "2026/12/25 10:31:32.443".
std::optional<double> second_of_day(std::string_view timestamp) {
  const auto parts = split(timestamp.substr(timestamp.find(' ') + 1), ':');
  double seconds = 0;
  for (const auto part : parts) {
    if (parts.size() != 3 || !parse_real(part)) return std::nullopt;
    seconds = seconds * 60 + *parse_real(part);
  }
  return seconds;
}

class CsvReader : public LineReader {
 public:
  using LineReader::LineReader;

  void read(std::string_view line) override {
    if (read_header(line) || columns_.empty()) return;
    const auto text = without_words(line, prefix_words_);
    if (text.find_first_not_of(",;\t \"") == std::string_view::npos || contains(line, "Unable to determine")) return;
    if (!read_row(cells_of(text, separator_))) finish();
  }

  void finish() override {
    end_sample();
    columns_.clear();
  }

 private:
  bool read_header(std::string_view line) {
    line = trim(line);
    const auto first_separator = std::min(line.find(','), std::min(line.find(';'), line.find('\t')));
    // What stands before the first heading is a quotation mark, a time stamp or the like.
    std::string_view first = trim(line.substr(0, first_separator));
    const auto name_end = first.ends_with(']') || first.ends_with("]\"") ? first.rfind(" [") : first.size();
    const auto start = first.substr(0, name_end).find_last_of(' ') + 1;
    if (first.size() - start > longest_heading || !column_named(unquoted(first.substr(start))).id) return false;

    const char separator = first_separator == std::string_view::npos ? ',' : line[first_separator];
    std::vector<CsvColumn> columns;
    for (const auto heading : cells_of(line.substr(start, longest_header), separator)) {
      // Such lists are of processes or pages, or else this is a command line.
      if (heading == "pid" || heading == "retired_pages.address" || contains(heading, "--")) return false;
      columns.push_back(column_named(heading));
    }
    const std::size_t known = std::ranges::count_if(columns, [](auto& column) { return column.id.has_value(); });
    // A sentence may end in "name", so a lone heading must stand on a line of its own.
    const bool ends_a_sentence = columns.size() == 1 && start > 1 &&
                                 std::isalpha(static_cast<unsigned char>(first[start - 2])) != 0 &&
                                 first[start - 2] != 'Z';
    if (known * 2 <= columns.size() || ends_a_sentence) return false;
    finish();
    columns_ = std::move(columns);
    separator_ = separator;
    prefix_words_ = words_of(first.substr(0, start)).size();
    cells_have_units_ = false;
    return true;
  }

  bool read_row(const std::vector<std::string_view>& cells) {
    if (cells.size() != columns_.size()) return false;
    Gpu gpu;
    std::optional<double> second;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (columns_[i].id == field("timestamp")) second = second_of_day(cells[i]);
      if (columns_[i].id && !is_left_out(*columns_[i].id)) store_cell(gpu, columns_[i], cells[i]);
    }
    if (!describes_a_gpu(gpu)) return false;
    // With --loop the GPUs come round again. Those of one round are read within moments of each other.
    const bool later_round = second && last_second_ && std::abs(*second - *last_second_) > 0.4 && !has_identifier(gpu);
    if (later_round || (!gpus_.empty() && (is_same_gpu(gpus_.front(), gpu) || is_same_gpu(gpus_.back(), gpu))))
      end_sample();
    last_second_ = second;
    if (gpus_.size() <= most_gpus) gpus_.push_back(std::move(gpu));
    return true;
  }

  void store_cell(Gpu& gpu, const CsvColumn& column, std::string_view cell) {
    std::string text(cell);
    if (describe(*column.id).kind.type == Type::real && separator_ != ',') std::ranges::replace(text, ',', '.');
    const bool is_bare = parse_real(text).has_value();
    if (!column.unit.empty() && column.unit != "C") {
      if (is_bare && cells_have_units_) return;  // The line was cut, perhaps within this number.
      cells_have_units_ |= text.ends_with(column.unit);
    }
    dump::store(gpu, *column.id, is_bare ? text + column.unit : text);
  }

  // Other tables have columns called name, index and count too.
  static bool describes_a_gpu(const Gpu& gpu) {
    const auto index = gpu.get<"index">();
    if (index == no_reading(Reason::implausible) || index.value_or(0) >= std::int64_t{most_gpus}) return false;
    return std::ranges::any_of(gpu.entries(), [](const Gpu::Entry& entry) {
      const Field& row = describe(entry.id);
      if (!entry.reading) return false;
      if (entry.id == field("name")) return is_product_name(to_string(*entry.reading));
      if (entry.id == field("uuid")) return to_string(*entry.reading).starts_with("GPU-");
      const bool is_checked = row.kind.type != Type::text || entry.id == field("pci.bus_id");
      return is_checked && row.name.find_first_of("._") != std::string_view::npos;
    });
  }

  void end_sample() {
    if (gpus_.size() > 1 && !has_identifier(gpus_.front()) && !gpus_.front().get<"name">() && !last_second_) {
      paste_.warn("the CSV has no index, UUID or bus id, so each of its rows is taken for another GPU");
    }
    paste_.add(Output::csv, std::exchange(gpus_, {}));
    last_second_.reset();
  }

  static constexpr std::size_t longest_heading = 100;
  static constexpr std::size_t longest_header = 32 * 1024;

  std::vector<CsvColumn> columns_;  ///< Empty outside a table
  char separator_ = ',';
  std::size_t prefix_words_ = 0;
  bool cells_have_units_ = false;
  std::optional<double> last_second_;
  std::vector<Gpu> gpus_;
};

}  // namespace

std::unique_ptr<LineReader> csv_reader(Paste& paste) { return std::make_unique<CsvReader>(paste); }

}  // namespace gpuscope::pasted
