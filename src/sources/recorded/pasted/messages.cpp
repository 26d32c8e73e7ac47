// What nvidia-smi prints in place of its output, or above it.
#include "base/text.hpp"
#include "sources/recorded/pasted/line_reader.hpp"
#include "sources/recorded/pasted/words.hpp"

namespace gpuscope::pasted {
namespace {

class MessageReader : public LineReader {
 public:
  using LineReader::LineReader;

  void read(std::string_view line) override {
    if (const auto gpu = text_after(line, "Unable to determine the device handle for ")) add_lost_gpu(*gpu);
    if (const auto gpu = text_after(line, "infoROM is corrupted at gpu")) add_corrupt_inforom(*gpu);
  }

 private:
  // By driver: "GPU 0000:C1:00.0: cause", "GPU0000:C1:00.0: cause", "GPU6: cause" or "GPU6: 0000:C1:00.0: cause".
  void add_lost_gpu(std::string_view text) {
    if (!equal_ignoring_case(text.substr(0, 3), "GPU")) return;
    text = trim(text.substr(3));
    Gpu gpu;
    const auto colon = std::min(text.find(':'), text.size());
    if (const auto index = parse_index(text.substr(0, colon)); index && !leading_bus_id(text)) {
      gpu.set(field("index"), *index);
      text = trim(text.substr(std::min(colon + 1, text.size())));
    }
    if (const auto bus = leading_bus_id(text)) gpu.set(field("pci.bus_id"), *bus);
    if (gpu.entries().empty()) return;
    gpu.set_state(contains(text, "Insufficient Permissions") ? State::no_permission : State::lost);
    paste_.add_remark(std::move(gpu));
  }

  void add_corrupt_inforom(std::string_view text) {
    const auto bus = leading_bus_id(text);
    if (!bus) return;
    Gpu gpu;
    gpu.set(field("pci.bus_id"), *bus);
    gpu.set(field("inforom.checksum_validation"), std::string("corrupted"));
    paste_.add_remark(std::move(gpu));
  }
};

}  // namespace

std::unique_ptr<LineReader> message_reader(Paste& paste) { return std::make_unique<MessageReader>(paste); }

}  // namespace gpuscope::pasted
