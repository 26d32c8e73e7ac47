// The CSV of `nvidia-smi --query-gpu`, under its header or its command. A spreadsheet may have changed its separator
// and added quotes.
#include <cmath>

#include "base/text.hpp"
#include "model/field_words.hpp"
#include "model/products.hpp"
#include "sources/recorded/dump_rows.hpp"
#include "sources/recorded/pasted/command.hpp"
#include "sources/recorded/pasted/faults.hpp"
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

// A spreadsheet writes 81,559 or 81.559 for MiB, which nvidia-smi gives whole, and 1.100,4 where commas are decimal.
std::string with_plain_number(std::string_view cell, const Kind& kind, char separator) {
  std::string number(cell.substr(0, cell.find_first_not_of("0123456789.,")));
  const std::string_view unit = cell.substr(number.size());
  const auto mark = number.find_last_of(".,");
  if (mark == std::string::npos) return std::string(cell);
  if (kind.type == Type::integer && kind.unit != Unit::percent && number.size() - mark == 4) {
    std::erase(number, number[mark]);
  } else if (contains(number, ".") && contains(number, ",")) {
    std::erase(number, number[mark] == '.' ? ',' : '.');
  }
  if (separator != ',') std::ranges::replace(number, ',', '.');
  return number + std::string(unit);
}

class CsvReader : public LineReader {
 public:
  using LineReader::LineReader;

  void read(std::string_view line) override {
    // The outputs of the commands of one cell or script all come after the last.
    const bool names_smi = contains(line, "-smi");
    const bool follows_command = std::exchange(was_command_, names_smi || line.starts_with('!'));
    if (read_header(line)) return;
    if (names_smi && contains(line, "--query-")) return read_command(line, follows_command);
    if (columns_.empty() && !next_command_.is_shown) return;
    const bool is_blank = trim(line).empty() || contains(line, "```");
    if (!is_blank && next_command_.is_shown) next_command_ = {};
    is_double_spaced_ |= is_blank && !has_rows_ && !awaits_first_row_;
    is_past_end_ |= is_blank && has_rows_ && columns_.size() == 1 && !is_double_spaced_;
    if (is_blank && has_rows_ && ends_at_other_text_) finish();
    if (columns_.empty()) return;
    const auto text = without_words(line, prefix_words_);
    if (text.find_first_not_of(",;\t \"") == std::string_view::npos || contains(line, "Unable to determine")) return;
    const auto cells = cells_of(text, separator_);
    if (read_row(cells)) {
      paste_.line_is_sample = true;
      stray_lines_ = 0;
      awaits_first_row_ = false;
      has_rows_ = true;
      return;
    }
    // A warning may come between the rows. Under a lone heading, any later line could pass for a row.
    const bool looks_like_a_row =
        !gpus_.empty() && cells.size() > 1 &&
        (parse_integer(cells.front()) || cells.front().starts_with("GPU-") || is_product_name(cells.front()));
    if (looks_like_a_row) paste_.add_unexplained(line);
    if (awaits_first_row_ && is_blank) return;
    if (columns_.size() == 1 || awaits_first_row_ || ends_at_other_text_ || ++stray_lines_ > most_stray_lines) finish();
  }

  void finish() override {
    end_sample();
    columns_.clear();
  }

 private:
  void read_command(std::string_view line, bool follows_command) {
    finish();
    next_command_ = follows_command ? Command() : Command::in(line).value_or(Command());
    if (next_command_.unlabelled_fields.empty()) return;
    std::vector<CsvColumn> columns;
    for (const auto name : split(next_command_.unlabelled_fields, ',')) {
      CsvColumn& column = columns.emplace_back(column_named(name));
      const Unit unit = column.id ? describe(*column.id).kind.unit : Unit::none;
      if (unit == Unit::bytes || unit == Unit::seconds) column.unit = unit == Unit::bytes ? "MiB" : "us";
    }
    const bool has_identifier_column = std::ranges::any_of(
        columns, [](const CsvColumn& column) { return column.id && contains(identifiers, *column.id); });
    start_table(std::move(columns), ',', line.starts_with('>') ? 1 : 0);
    ends_at_other_text_ = !has_identifier_column;
    awaits_first_row_ = true;
  }

  void start_table(std::vector<CsvColumn> columns, char separator, std::size_t prefix_words) {
    finish();
    columns_ = std::move(columns);
    command_ = std::exchange(next_command_, {});
    separator_ = separator;
    prefix_words_ = prefix_words;
    cells_have_units_ = false;
    ends_at_other_text_ = false;
    awaits_first_row_ = false;
    has_rows_ = false;
    is_double_spaced_ = false;
    is_past_end_ = false;
    stray_lines_ = 0;
  }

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
    start_table(std::move(columns), separator, words_of(first.substr(0, start)).size());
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
    add_event_flags(gpu);
    if (!describes_a_gpu(gpu)) return false;
    if (is_past_end_) {
      set_aside({&gpu, 1}, paste_);
      return true;
    }
    // With --loop the GPUs come round again. Those of one round are read within moments of each other.
    const bool later_round = second && last_second_ && std::abs(*second - *last_second_) > 0.4 && !has_identifier(gpu);
    if (later_round || (!gpus_.empty() && (is_same_gpu(gpus_.front(), gpu) || is_same_gpu(gpus_.back(), gpu))))
      end_sample();
    if (command_.repeats && gpus_.size() == most_gpus - most_gpus % std::max<std::size_t>(command_.chosen.size(), 1))
      end_sample();
    last_second_ = second;
    if (gpus_.size() <= most_gpus) gpus_.push_back(std::move(gpu));
    return true;
  }

  void store_cell(Gpu& gpu, const CsvColumn& column, std::string_view cell) {
    const Kind& kind = describe(*column.id).kind;
    // As --query-remapped-rows of older drivers has its flags.
    if (kind.type == Type::boolean && (cell == "0" || cell == "1")) return gpu.set(*column.id, cell == "1");
    const std::string text = kind.type == Type::text ? std::string(cell) : with_plain_number(cell, kind, separator_);
    const bool is_bare = parse_real(text).has_value();
    if (!column.unit.empty() && column.unit != "C") {
      if (is_bare && cells_have_units_) return;  // The line was cut, perhaps within this number.
      cells_have_units_ |= text.ends_with(column.unit);
    }
    if (is_bare && !is_unambiguous(*parse_real(text), column, cell)) return;
    // nvidia-smi's header has the units even with 'nounits'. gpuscope's own has none, and is in bytes, W and MHz.
    if (is_bare && column.unit.empty() && kind.unit != Unit::none)
      return gpu.set(*column.id, dump::from_number(*parse_real(text), kind));
    dump::store(gpu, *column.id, is_bare ? text + column.unit : text);
  }

  bool is_unambiguous(double number, const CsvColumn& column, std::string_view cell) {
    const Field& row = describe(*column.id);
    // No GPU has a million MiB, and none counts its memory in fewer bytes than that.
    const bool lacks_unit = column.unit.empty() && row.kind.unit == Unit::bytes && number > 0 && number < 1 << 20;
    // A spreadsheet turns 3 % into 0.03.
    const bool is_fraction =
        row.kind.type == Type::integer && row.kind.unit == Unit::percent && number != std::floor(number);
    if (lacks_unit || is_fraction)
      paste_.add_unexplained(formatted("({} is {}, which {})", row.name, in_quotes(cell),
                                       lacks_unit ? "has no unit" : "may be a fraction or a percentage"));
    return !lacks_unit && !is_fraction;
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
      const bool is_checked = row.kind.type != Type::text || entry.id == field("pci.bus_id") ||
                              contains(field_words::by_field, entry.id, [](const auto& words) { return words.first; });
      return is_checked && row.name.find_first_of("._") != std::string_view::npos;
    });
  }

  void end_sample() {
    command_.repeats &= !last_second_;  // The times part the rounds.
    gpus_ = command_.named(std::move(gpus_), paste_);
    if (gpus_.size() > 1 && !has_identifier(gpus_.front()) && !gpus_.front().get<"name">() && !last_second_) {
      paste_.warn("the CSV has no index, UUID or bus id, so each of its rows is taken for another GPU");
    }
    paste_.add(Output::csv, std::exchange(gpus_, {}));
    last_second_.reset();
  }

  static constexpr int most_stray_lines = 20;
  static constexpr std::size_t longest_heading = 100;
  static constexpr std::size_t longest_header = 32 * 1024;

  std::vector<CsvColumn> columns_;  ///< Empty outside a table
  Command command_;
  Command next_command_;  ///< Of a header that follows at once
  char separator_ = ',';
  std::size_t prefix_words_ = 0;
  bool cells_have_units_ = false;
  bool was_command_ = false;
  bool ends_at_other_text_ = false;  ///< With no header and no identifier, any later numbers could pass for a row
  bool awaits_first_row_ = false;    ///< A command that is only quoted has none under it
  bool has_rows_ = false;
  bool is_double_spaced_ = false;  ///< An empty line follows the header, so one does not end the table
  bool is_past_end_ = false;       ///< Of a lone column, under which any word could pass for a row
  int stray_lines_ = 0;
  std::optional<double> last_second_;
  std::vector<Gpu> gpus_;
};

}  // namespace

std::unique_ptr<LineReader> csv_reader(Paste& paste) { return std::make_unique<CsvReader>(paste); }

}  // namespace gpuscope::pasted
