#include "sources/nvidia/kernel/survey.hpp"

#include "base/text.hpp"
#include "model/visible_devices.hpp"
#include "os/files.hpp"
#include "os/host.hpp"
#include "sources/nvidia/kernel/access.hpp"
#include "sources/nvidia/kernel/driver_files.hpp"

namespace gpuscope::kernel {
namespace {

std::vector<Card> cards_on_bus() {
  const std::string devices = os::sysroot() + "/sys/bus/pci/devices/";
  std::vector<Card> cards;
  for (const auto& name : os::list_folder(devices)) {
    const auto bus = BusId::parse(name);
    const std::string folder = devices + name;
    if (!bus || os::read_attribute(folder + "/vendor") != "0x10de") continue;
    if (!os::read_attribute(folder + "/class").value_or("").starts_with("0x03")) continue;
    if (!os::link_target(folder + "/physfn").empty()) continue;  // A virtual function, for a guest's vGPU.
    const std::string driver = os::link_target(folder + "/driver");
    cards.push_back({bus->text(), std::string(file_name(driver))});
  }
  return cards;
}

// 4,1290,86400123456,-;NVRM: Xid (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.
std::optional<Xid> parse_xid(std::string_view record, std::int64_t uptime_seconds) {
  constexpr std::string_view opening = ";NVRM: Xid (";
  const auto start = record.find(';');
  if (start == std::string_view::npos || !record.substr(start).starts_with(opening)) return std::nullopt;
  const auto header = split(record.substr(0, start), ',');
  const auto rest = record.substr(start + opening.size());
  const auto close = rest.find("): ");
  if (header.size() < 3 || close == std::string_view::npos) return std::nullopt;
  auto address = split(rest.substr(0, close), ' ').front();  // Under MIG, the instance follows.
  if (address.starts_with("PCI:")) address.remove_prefix(4);
  const auto bus = BusId::parse(formatted("{}.0", split(address, '.').front()));
  const auto code = parse_integer(split(rest.substr(close + 3), ',').front());
  const auto microseconds = parse_integer(header[2]);
  if (!bus || !code || !microseconds) return std::nullopt;
  return Xid{bus->text(), *code, 1, std::max<std::int64_t>(uptime_seconds - *microseconds / 1'000'000, 0)};
}

}  // namespace

std::vector<Xid> parse_xids(std::string_view log, std::int64_t uptime_seconds) {
  constexpr std::int64_t day = 86'400;
  std::vector<Xid> xids;
  for (const auto record : split(log, '\n')) {
    const auto xid = parse_xid(record, uptime_seconds);
    if (!xid || xid->seconds_ago > day) continue;
    const auto same = std::ranges::find_if(
        xids, [&](const Xid& seen) { return seen.bus_id == xid->bus_id && seen.code == xid->code; });
    if (same == xids.end()) {
      xids.push_back(*xid);
    } else {
      ++same->times;
      same->seconds_ago = xid->seconds_ago;
    }
  }
  return xids;
}

Installation survey() {
  Installation found{.container = in_container(),
                     .cards = cards_on_bus(),
                     .control = look_at_node("/dev/nvidiactl"),
                     .uvm = look_at_node("/dev/nvidia-uvm"),
                     .environment = cuda_environment()};
  if (const auto version = as<Version>(driver_version())) found.module = *version;
  const auto uptime =
      parse_integer(split(os::read_attribute(os::sysroot() + "/proc/uptime").value_or(""), '.').front());
  if (const auto log = uptime ? kernel_log() : std::nullopt) found.xids = parse_xids(*log, *uptime);
  return found;
}

std::vector<Card> with_nodes(std::vector<Card> cards) {
  for (const Entry& entry : entries()) {
    const auto card = std::ranges::find(cards, entry.bus.text(), &Card::bus_id);
    if (card == cards.end()) continue;
    card->excluded = entry.excluded;
    if (const auto minor = entry.facts.get<"minor_number">())
      card->node = look_at_node(formatted("/dev/nvidia{}", *minor));
  }
  return cards;
}

}  // namespace gpuscope::kernel
