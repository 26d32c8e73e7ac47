// nvidia-smi's table. Its columns have moved many times, and a browser may have run its lines together, so it is read
// as a stream of the cells between its bars, each known by its shape and by what came before.
#include "base/text.hpp"
#include "sources/recorded/dump.hpp"
#include "sources/recorded/dump_rows.hpp"
#include "sources/recorded/pasted/command.hpp"
#include "sources/recorded/pasted/line_reader.hpp"
#include "sources/recorded/pasted/words.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope::pasted {
namespace {

using Words = std::span<const std::string_view>;

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices, [&](auto choice) { return equal_ignoring_case(word, choice); });
}

bool is_switch(std::string_view word) { return is_one_of(word, {"On", "Off", "N/A", "ERR!"}); }
bool is_driver_model(std::string_view word) { return is_one_of(word, {"WDDM", "TCC", "MCDM"}); }

// "67W / 700W". One word for both, as in "Not Supported", counts for both.
void store_used_and_total(Gpu& gpu, Words words, FieldId used, FieldId total) {
  if (words.empty()) return;
  const auto slash = std::ranges::find(words, "/");
  const bool has_halves = slash != words.end() && slash != words.begin() && slash + 1 != words.end();
  dump::store(gpu, used, text_between(words.front(), has_halves ? slash[-1] : words.back()));
  dump::store(gpu, total, text_between(has_halves ? slash[1] : words.front(), words.back()));
}

// A count of errors, or "On" under MIG. A star marks a change that waits for a reboot.
void store_ecc(Gpu& gpu, std::string_view cell) {
  if (cell.ends_with('*')) cell.remove_suffix(1);
  dump::store(gpu, field("ecc.mode.current"), parse_integer(cell) ? "On" : cell);
  if (!is_one_of(cell, {"On", "Off"})) dump::store(gpu, field("ecc.errors.uncorrected.volatile.total"), cell);
}

void store_load(Gpu& gpu, Words words) {
  dump::store(gpu, field("utilization.gpu"), words.front());
  if (words.size() == 2) dump::store(gpu, field("compute_mode"), words[1]);
  if (words.size() == 3) dump::store(gpu, field("compute_mode"), formatted("Exclusive_{}", words[2]));
}

class TableReader : public LineReader {
 public:
  using LineReader::LineReader;

  void read(std::string_view line) override {
    const auto first = line.find('|');
    if (first == std::string_view::npos && contains(line, "nvidia-smi")) is_next_confined_ = runs_confined(line);
    const auto last = line.rfind('|');
    if (first == std::string_view::npos) note_rule(line);
    if (first != std::string_view::npos && open_cell_) read_wrapped_cell(line.substr(0, first));
    has_read_memory_ = false;
    if (first != last) {
      for (const auto cell : split(line.substr(first + 1, last - first - 1), '|')) read_cell(trim(cell));
    }
    if (!has_read_memory_ && first != last && contains(line.substr(first, last - first), "MiB /"))
      paste_.add_unexplained(line);
    // What follows the last bar is no cell yet: it is the end of a quotation, or a cell that was cut or wrapped.
    if (last != std::string_view::npos && prefix_words_) open_cell_ = line.substr(last + 1, longest_cell);
    if (next_ == Next::process) read_rule(last == std::string_view::npos ? line : line.substr(last));
  }

  void finish() override {
    for (Gpu& gpu : gpus_) overlay(gpu, versions_);
    if (is_confined_) forget_own_numbering(gpus_);
    paste_.add(Output::table, std::exchange(gpus_, {}));
    next_ = Next::gpu;
    process_count_ = 0;
    past_process_heading_ = false;
  }

 private:
  enum class Next { gpu, ecc, sensors, memory, load, mig_mode, instance, process };

  // A mailer wraps at spaces, so it leaves a rule whole. A terminal wraps anywhere.
  void note_rule(std::string_view line) {
    const auto rule = line.find("+-----");
    if (!trim(line).empty()) open_cell_.reset();
    if (rule == std::string_view::npos || line.substr(0, rule).ends_with('-')) return;
    prefix_words_ = words_of(line.substr(0, rule)).size();
    wraps_inside_words_ = trim(line).ends_with('-');
  }

  void read_wrapped_cell(std::string_view start_of_line) {
    const std::string_view rest = *prefix_words_ == 0 ? start_of_line : without_words(start_of_line, *prefix_words_);
    read_cell(trim(formatted("{}{}{}", *open_cell_, wraps_inside_words_ ? "" : " ", rest)));
  }

  void read_cell(std::string_view cell) {
    if (cell.empty() || cell.size() > longest_cell) return;
    if (cell.starts_with("NVIDIA-SMI")) return read_banner(cell);
    const auto words = words_of(cell);
    if (start_gpu(words)) return;
    if (parse_integer(words.front()) >= 0) previous_cell_ = cell;
    if (gpus_.empty()) return;
    if (cell.starts_with("MIG devices:")) {
      next_ = Next::instance;
      instance_ = nullptr;
    } else if (cell.starts_with("Processes:")) {
      next_ = Next::process;
    } else if (next_ == Next::process) {
      read_process(cell, words);
    } else if (next_ == Next::instance) {
      read_instance(words);
    } else {
      read_gpu_cell(gpus_.back(), cell, words);
    }
  }

  void read_banner(std::string_view cell) {
    finish();
    is_confined_ = std::exchange(is_next_confined_, false);
    versions_ = {};
    constexpr std::pair<std::string_view, FieldId> labels[] = {{"Driver Version:", field("driver_version")},
                                                               {"KMD Version:", field("driver_version")},
                                                               {"CUDA Version:", field("cuda_version")},
                                                               {"CUDA UMD Version:", field("cuda_version")}};
    for (const auto& [label, id] : labels) {
      if (const auto value = text_after(cell, label)) dump::store(versions_, id, first_word(*value));
    }
    overlay(paste_.versions, versions_);
  }

  // "0  Tesla T4  Off", and then "00000000:00:04.0 Off".
  bool start_gpu(Words words) {
    const std::string name_cell = std::exchange(previous_cell_, {});
    if (name_cell.empty() || words.size() != 2 || !is_switch(words[1])) return false;
    const auto first = words_of(name_cell);
    // People mask bus ids with x's.
    const bool is_address = contains(words[0], ":") || is_one_of(words[0], {"N/A", "ERR!"});
    if (!is_address || first.size() < 3 || !(is_switch(first.back()) || is_driver_model(first.back()))) return false;

    if (!parse_index(first.front())) {
      refuse_gpus(paste_);
      return false;
    }
    Gpu gpu;
    gpu.set(field("index"), *parse_index(first.front()));
    dump::store(gpu, field("name"), text_between(first[1], first[first.size() - 2]));
    dump::store(gpu, is_switch(first.back()) ? field("persistence_mode") : field("driver_model.current"), first.back());
    if (const auto bus = leading_bus_id(words[0])) gpu.set(field("pci.bus_id"), *bus);
    dump::store(gpu, field("display_active"), words[1]);
    if (!gpus_.empty() && *gpu.get<"index">() <= *gpus_.back().get<"index">()) finish();
    gpus_.push_back(std::move(gpu));
    next_ = Next::ecc;
    return true;
  }

  void read_gpu_cell(Gpu& gpu, std::string_view cell, Words words) {
    switch (next_) {
      case Next::ecc:
        if (words.size() == 1) store_ecc(gpu, cell);
        next_ = Next::sensors;
        break;
      case Next::sensors:
        if (words.size() < 6 || std::ranges::count(words, "/") != 1) break;
        dump::store(gpu, field("fan.speed"), words[0]);
        dump::store(gpu, field("temperature.gpu"), words[1]);
        dump::store(gpu, field("pstate"), words[2]);
        store_used_and_total(gpu, words.subspan(3), field("power.draw"), field("enforced.power.limit"));
        next_ = Next::memory;
        break;
      case Next::memory:
        store_used_and_total(gpu, words, field("memory.used"), field("memory.total"));
        has_read_memory_ = true;
        next_ = Next::load;
        break;
      case Next::load:
        store_load(gpu, words);
        next_ = Next::mig_mode;
        break;
      case Next::mig_mode:
        if (cell.ends_with('*')) cell.remove_suffix(1);
        if (!is_one_of(cell, {"Enabled", "Disabled", "N/A", "ERR!"})) break;
        dump::store(gpu, field("mig.mode.current"), cell);
        next_ = Next::gpu;
        break;
      default: break;
    }
  }

  // "GPU GI CI index", its memory, "SMs ECC", its engines, and on the next line its BAR1.
  void read_instance(Words words) {
    if (words.size() == 4 && std::ranges::all_of(words, [](auto word) { return parse_index(word).has_value(); })) {
      return start_instance(words);
    }
    if (instance_ == nullptr) return;
    const bool past_memory = instance_->get<"sm.count">().has_value();
    if (words.size() == 2 && parse_index(words[0])) {
      dump::store(*instance_, field("sm.count"), words[0]);
    } else if (words.size() == 3 && words[1] == "/") {
      has_read_memory_ = true;
      store_used_and_total(*instance_, words, past_memory ? field("bar1.used") : field("memory.used"),
                           past_memory ? field("bar1.total") : field("memory.total"));
    }
  }

  void start_instance(Words words) {
    instance_ = nullptr;
    Gpu* gpu = find_gpu(words[0]);
    if (gpu == nullptr || gpu->instances.size() == dump::most_instances) return;
    Gpu instance;
    dump::store(instance, field("mig.gpu_instance"), words[1]);
    dump::store(instance, field("mig.compute_instance"), words[2]);
    dump::store(instance, field("mig.index"), words[3]);
    // The compute instances of one GPU instance share its memory, which older drivers show only once.
    if (!gpu->instances.empty() &&
        gpu->instances.back().get<"mig.gpu_instance">() == instance.get<"mig.gpu_instance">()) {
      for (const FieldId id : {field("memory.used"), field("memory.total")})
        instance.set(id, gpu->instances.back().reading(id));
    }
    instance_ = &gpu->instances.emplace_back(std::move(instance));
  }

  // "GPU GI CI PID type name memory". Before driver 450 there was no GI or CI.
  void read_process(std::string_view cell, Words words) {
    if (cell.starts_with("No running")) return end_processes();
    if (cell.starts_with("+-")) return read_rule(cell);
    past_process_heading_ |= cell.starts_with("====");
    Gpu* gpu = find_gpu(words.front());
    if (gpu == nullptr || words.size() < 3) return;
    if (const auto remark = dump::decode(text_between(words[1], words.back()), rows::text); !remark) {
      gpu->processes = no_reading(remark.error());
      ++process_count_;
      return;
    }
    const std::size_t type = words.size() >= 6 && (words[2] == "N/A" || parse_integer(words[2])) ? 4 : 2;
    const auto pid = parse_integer(words[type - 1]);
    if (!pid || words.size() < type + 2) return;
    if (++process_count_ > most_processes) {
      paste_.passed_limit = formatted("{} processes", most_processes);
      return;
    }
    const Words name = words.subspan(type + 1, words.size() - type - 2);
    Process process = smi_process(*pid, words[type], name.empty() ? "" : text_between(name.front(), name.back()));
    process.memory = as<std::int64_t>(dump::decode(words.back(), rows::bytes));
    if (type == 4) {
      process.gpu_instance = parse_index(words[1]);
      process.compute_instance = parse_index(words[2]);
    }
    if (!gpu->processes) gpu->processes.emplace();
    gpu->processes->push_back(std::move(process));
  }

  void read_rule(std::string_view text) {
    if ((process_count_ > 0 || past_process_heading_) && contains(text, "+--")) end_processes();
  }

  // Only a list that has come to its end shows that the other GPUs have no process.
  void end_processes() {
    for (Gpu& gpu : gpus_) {
      if (gpu.processes == no_reading(Reason::not_recorded)) gpu.processes.emplace();
    }
    next_ = Next::gpu;
  }

  Gpu* find_gpu(std::string_view index) {
    const auto number = parse_index(index).value_or(-1);
    const auto index_of = [](const Gpu& gpu) { return *gpu.get<"index">(); };
    const auto found = std::ranges::lower_bound(gpus_, number, {}, index_of);
    return found == gpus_.end() || index_of(*found) != number ? nullptr : &*found;
  }

  static constexpr std::size_t longest_cell = 1024;

  std::vector<Gpu> gpus_;
  Gpu versions_;
  bool is_confined_ = false;
  bool is_next_confined_ = false;  ///< By a command whose table has not begun
  Next next_ = Next::gpu;
  std::string previous_cell_;  ///< If it started with an index
  Gpu* instance_ = nullptr;    ///< The one being read, while next_ is `instance`
  std::size_t process_count_ = 0;
  bool past_process_heading_ = false;
  bool has_read_memory_ = false;             ///< In this line
  std::optional<std::size_t> prefix_words_;  ///< Before the table's rule, once there has been one
  std::optional<std::string> open_cell_;
  bool wraps_inside_words_ = false;
};

}  // namespace

std::unique_ptr<LineReader> table_reader(Paste& paste) { return std::make_unique<TableReader>(paste); }

}  // namespace gpuscope::pasted
