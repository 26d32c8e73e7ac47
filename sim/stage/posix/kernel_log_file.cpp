#include "stage/posix/kernel_log_file.hpp"

#include "base/contains.hpp"
#include "base/text.hpp"
#include "model/bus_id.hpp"
#include "model/names.hpp"
#include "stage/posix/put.hpp"

namespace gpuscope::stage {
namespace {

// By StartFailure::Cause. In each, {0} is the bus id and {1} the detail.
constexpr std::string_view start_failure_lines[] = {
    "NVRM: GPU {0}: installed in this system requires use of the NVIDIA open kernel modules.",
    "NVRM: GPU {0}: it does not include the required GPU System Processor (GSP).",
    "NVRM: GPU {0}: supported through the NVIDIA {1}.xx Legacy drivers.",
    "Loading of module with unavailable key is rejected",
    "NVRM: GPU {0}: GPU does not have the necessary power cables connected.",
    "NVRM: GPU {0}: This PCI I/O region assigned to your NVIDIA device is invalid:",
    "NVRM: GPU {0}: fallen off the bus and is not responding to commands.",
    "NVRM: GPU {0}: RmFetchGspRmImages: No firmware image found",
    "NVRM: GPU {0}: RmInitAdapter failed! ({1})"};
static_assert(std::size(start_failure_lines) == std::size(start_failure_names));

std::string kernel_bus_id(const std::string& bus_id) {
  const auto bus = BusId::parse(bus_id);
  return bus ? bus->kernel_text() : "unknown";
}

std::string xid_line(std::string_view start, const Xid& xid) {
  if (xid.line.starts_with("NVRM: Xid") && contains(xid.line, formatted("): {},", xid.code)))
    return printable(xid.line);
  std::string line =
      formatted("{} (PCI:{}): {}, simulated", start, split(kernel_bus_id(xid.bus_id), '.').front(), xid.code);
  if (xid.fatal) line += *xid.fatal ? " Fatal" : " Nonfatal";
  if (!xid.action.empty()) line += formatted(" to 0x0 ({})", printable(xid.action));
  return line;
}

}  // namespace

void write_kernel_log(const std::filesystem::path& root, const Machine& machine, const Faults& faults,
                      const Installation& recorded) {
  KernelLog played = recorded.log.value_or(KernelLog());
  for (std::size_t index = 0; index < machine.gpus.size(); ++index) {
    for (const std::string& code : faults.details("xid", index)) {
      played.xids.push_back(
          {machine.gpus[index].get<"pci.bus_id">().value_or(""), parse_integer(code).value_or(79), 1, 60});
    }
  }
  if (played.empty() && !recorded.log) return;
  constexpr std::int64_t uptime = 1'000'000;
  constexpr std::size_t longest_log = 1 << 20;
  std::string log;
  const auto add = [&](std::string_view line, std::int64_t times, std::int64_t seconds_ago) {
    for (std::int64_t i = 0; i < times && log.size() < longest_log; ++i) {
      log += formatted("4,{},{},-;{}\n", log.size(), (uptime - seconds_ago) * 1'000'000, line);
    }
  };
  for (const auto& [cause, bus_id, detail] : played.start_failures) {
    add(formatted(fmt::runtime(name_of(cause, start_failure_lines)), kernel_bus_id(bus_id), printable(detail)), 1,
        uptime);
  }
  for (const BusEvent& event : played.bus_events)
    add(printable(event.line), event.times, event.seconds_ago.value_or(0));
  for (const bool cleared : {true, false}) {
    for (const auto& [start, xids] :
         {std::pair("NVRM: Xid", &played.xids), {"nvidia-nvswitch0: SXid", &played.switch_xids}}) {
      for (const Xid& xid : *xids) {
        if (xid.cleared != cleared) continue;
        add(xid_line(start, xid), xid.times, xid.seconds_ago.value_or(0));
        if (cleared) add(clearance_message(xid.bus_id), 1, xid.seconds_ago.value_or(0));
      }
    }
  }
  put(root / "dev/kmsg", log);
  put(root / "proc/uptime", formatted("{}.00 0.00\n", uptime));
}

}  // namespace gpuscope::stage
