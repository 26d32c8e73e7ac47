// What nvidia-bug-report.sh gathers besides nvidia-smi and the log: uname, /proc/driver/nvidia and lspci.
#include "base/text.hpp"
#include "sources/recorded/dump_rows.hpp"
#include "sources/recorded/pasted/line_reader.hpp"
#include "sources/recorded/pasted/words.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope::pasted {
namespace {

constexpr std::pair<std::string_view, FieldId> information_labels[] = {
    {"GPU UUID:", field("uuid")}, {"Bus Location:", field("pci.bus_id")}, {"Device Minor:", field("minor_number")}};
// /proc/driver/nvidia/gpus/*/information has no more.
constexpr int information_lines = 12;

class SystemFileReader : public LineReader {
 public:
  using LineReader::LineReader;

  void read(std::string_view line) override {
    if (line.starts_with("uname: Linux ")) paste_.host = first_word(*text_after(line, "Linux "));
    if (const auto version = text_after(line, "NVRM version:")) paste_.set_module_version(*version);
    read_information(line);
    read_lspci(line);
  }

  void finish() override {
    end_information();
    std::ranges::sort(informed_, {}, [](const Gpu& gpu) { return *gpu.get<"pci.bus_id">(); });
    paste_.add(Output::procfs, std::exchange(informed_, {}));
  }

 private:
  void read_information(std::string_view line) {
    if (const auto name = text_after(line, "Model:")) {
      end_information();
      if (*name != "Unknown") dump::store(current_, field("name"), *name);
      lines_left_ = information_lines;
    }
    if (lines_left_ == 0) return;
    for (const auto& [label, id] : information_labels) {
      // A GPU that has not started has question marks for a UUID.
      if (const auto value = text_after(line, label); value && !contains(*value, "?"))
        dump::store(current_, id, *value);
    }
    if (--lines_left_ == 0) end_information();
  }

  void end_information() {
    Gpu gpu = std::exchange(current_, {});
    if (!gpu.get<"pci.bus_id">() || informed_.size() > most_gpus || find_same_gpu(informed_, gpu) != nullptr) return;
    informed_.push_back(std::move(gpu));
  }

  // "01:00.0 VGA compatible controller [0300]: NVIDIA Corporation GA102 [GeForce RTX 3090] [10de:2204] (rev a1)"
  void read_lspci(std::string_view line) {
    if (const auto maker = line.find(": NVIDIA Corporation"); maker != std::string_view::npos) {
      if (start_card(line.substr(0, maker), line.substr(maker))) return;
    }
    if (card_.empty()) return;
    // Only lspci -v or -k says which driver is bound, and so only its silence means that none is.
    const auto driver = text_after(line, "Kernel driver in use:");
    if (driver || contains(line, "Kernel modules:")) paste_.cards[card_].driver_known = true;
    if (driver) paste_.cards[card_].driver = printable(first_word(*driver));
    if (trim(line).empty() || (contains(first_word(line), ".") && leading_bus_id(first_word(line)))) card_.clear();
  }

  bool start_card(std::string_view head, std::string_view description) {
    for (const auto word : words_of(head)) {
      const auto bus = contains(word, ".") ? leading_bus_id(word) : std::nullopt;
      if (!bus) continue;
      const bool is_gpu = contains(head, "VGA compatible controller") || contains(head, "3D controller");
      card_ = is_gpu && paste_.cards.size() < most_gpus ? *bus : "";
      if (card_.empty()) return true;
      Paste::PciCard& card = paste_.cards[card_];
      const auto id = text_after(description, "[10de:").value_or(text_after(description, " Device ").value_or(""));
      if (id.size() >= 4 && parse_integer(id.substr(0, 4), 16) > 0) card.device = lower(id.substr(0, 4));
      return true;
    }
    return false;
  }

  std::vector<Gpu> informed_;
  Gpu current_;
  int lines_left_ = 0;
  std::string card_;  ///< The bus id of the GPU whose details lspci is giving
};

}  // namespace

std::unique_ptr<LineReader> system_file_reader(Paste& paste) { return std::make_unique<SystemFileReader>(paste); }

}  // namespace gpuscope::pasted
