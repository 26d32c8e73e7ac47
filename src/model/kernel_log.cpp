#include "model/kernel_log.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "model/bus_id.hpp"

namespace gpuscope {
namespace {

constexpr std::int64_t largest_xid = 1'000'000;
constexpr std::int64_t off_the_bus_xid = 79;
constexpr std::string_view operators_clearance = "gpuscope: Xids cleared on ";
constexpr std::string_view whole_machine = "all GPUs";

struct FailurePhrase {
  std::string_view line_start;
  std::string_view phrase;
  StartFailure::Cause cause;
  char detail_end = 0;  ///< If set, the detail follows the phrase and ends here
};

// From nv.c, nv-pci.c and osinit.c of NVIDIA's open kernel modules, and the kernel's module signing and lockdown code.
constexpr FailurePhrase failure_phrases[] = {
    {"NVRM:", "requires use of the NVIDIA open kernel modules", StartFailure::Cause::needs_open_module},
    {"NVRM:", "does not include the required GPU", StartFailure::Cause::needs_closed_module},
    {"NVRM:", "supported through the NVIDIA ", StartFailure::Cause::legacy_card, '.'},
    {"NVRM:", "necessary power cables", StartFailure::Cause::power_cables},
    {"NVRM:", "PCI I/O region assigned to your NVIDIA device is invalid", StartFailure::Cause::no_address_space},
    {"NVRM:", "fallen off the bus and is not responding", StartFailure::Cause::fell_off_bus},
    {"NVRM:", "No firmware image found", StartFailure::Cause::no_firmware},
    {"NVRM:", "RmInitAdapter failed! (", StartFailure::Cause::init_failed, ')'},
    {"Loading of ", "is rejected", StartFailure::Cause::unsigned_module},
    {"Lockdown: ", "unsigned module loading is restricted", StartFailure::Cause::unsigned_module},
};

/// What follows the first `start`, up to `end` or the end of the text.
std::string_view text_between(std::string_view text, std::string_view start, char end) {
  const auto at = text.find(start);
  if (at == std::string_view::npos) return "";
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

// The driver writes "PCI:0000:3b:00", "0000:3b:00" or "0000:3b:00.0:", and under MIG the instance follows.
std::string bus_id_in(std::string_view text) {
  if (text.starts_with("PCI:")) text.remove_prefix(4);
  const auto bus = BusId::parse(formatted("{}.0", text.substr(0, text.find_first_of(" ."))));
  return bus ? bus->text() : "";
}

std::optional<bool> fatality_in(std::string_view text) {
  // A process's name comes first, and could be any word.
  const auto name = text.find(" name=");
  if (name != std::string_view::npos) text.remove_prefix(std::min(text.find(',', name), text.size()));
  if (text.find(" Nonfatal") != std::string_view::npos || text.find(" Non-fatal") != std::string_view::npos)
    return false;
  if (text.find(" Fatal") != std::string_view::npos) return true;
  return std::nullopt;
}

// (PCI:0000:3b:00): 79, pid=1, GPU has fallen off the bus.
std::optional<Xid> parse_xid(std::string_view text, const LogTime& time) {
  constexpr std::int64_t recovery_action_changed = 154;
  Xid xid{.bus_id = bus_id_in(text_between(text, "(", ')')),
          .seconds_ago = time.seconds_ago,
          .fatal = fatality_in(text),
          .logged_at = time.date,
          .line = printable(text.substr(0, longest_quoted_line))};
  xid.code = parse_integer(split(text_between(text, "): ", ','), ' ').front()).value_or(-1);
  // The kernel always names the card, but people mask that before they paste.
  if ((xid.bus_id.empty() && time.seconds_ago) || xid.code < 0 || xid.code > largest_xid) return std::nullopt;
  if (const auto to = text.rfind(" to 0x"); xid.code == recovery_action_changed && to != std::string_view::npos) {
    xid.action = printable(text_between(text.substr(to), "(", ')').substr(0, 64));
  }
  if (const auto name = text_between(text, " name=", ','); name != "<unknown>")
    xid.program = printable(name.substr(0, 32));
  return xid;
}

// An Xid's own line may have left the log, or the paste, while a later line still tells of it.
void add_implied_xid(std::vector<Xid>& xids, const Xid& implied) {
  const auto is_it = [&](const Xid& seen) {
    return seen.code == implied.code && seen.bus_id == implied.bus_id && !seen.cleared;
  };
  if (!implied.bus_id.empty() && std::ranges::none_of(xids, is_it)) add_xid(xids, implied);
}

// It was fatal, since it ended a program.
void add_cause(std::vector<Xid>& xids, const Xid& effect, std::string_view text) {
  const auto mark = text.rfind(" caused by previous Xid ");
  if (mark == std::string_view::npos) return;
  const auto code = parse_integer(text_between(text.substr(mark), "Xid ", ' ')).value_or(-1);
  if (code < 0 || code > largest_xid) return;
  add_implied_xid(xids, {.bus_id = effect.bus_id,
                         .code = code,
                         .seconds_ago = effect.seconds_ago,
                         .fatal = true,
                         .logged_at = effect.logged_at,
                         .line = effect.line});
}

void add_once(std::vector<StartFailure>& failures, const StartFailure& failure) {
  if (!contains(failures, failure) && failures.size() < KernelLog::most_entries) failures.push_back(failure);
}

bool add_start_failure(KernelLog& log, std::string_view message) {
  for (const auto& [line_start, phrase, cause, detail_end] : failure_phrases) {
    if (!message.starts_with(line_start) || message.find(phrase) == std::string_view::npos) continue;
    const auto detail = detail_end != 0 ? text_between(message, phrase, detail_end) : "";
    StartFailure failure{cause, bus_id_in(text_between(message, "NVRM: GPU ", ' ')), printable(detail.substr(0, 32))};
    const bool follows_naming =
        cause == StartFailure::Cause::fell_off_bus || cause <= StartFailure::Cause::needs_closed_module;
    if (follows_naming && failure.bus_id.empty()) failure.bus_id = std::exchange(log.card_named, "");
    add_once(log.start_failures, failure);
    return true;
  }
  return false;
}

bool covers(const Clearance& clearance, const Xid& xid) {
  return clearance.bus_id.empty() || clearance.bus_id == xid.bus_id;
}

void add_clearance(KernelLog& log, const Clearance& clearance) {
  for (auto* xids : {&log.xids, &log.switch_xids}) {
    for (Xid& xid : *xids) xid.cleared |= covers(clearance, xid);
  }
  std::erase_if(log.clearances, [&](const Clearance& earlier) { return earlier.bus_id == clearance.bus_id; });
  if (log.clearances.size() < KernelLog::most_entries) log.clearances.push_back(clearance);
}

bool add_operators_clearance(KernelLog& log, std::string_view cards, std::optional<std::int64_t> seconds_ago) {
  const auto bus = BusId::parse(cards);
  if (!bus && cards != whole_machine) return false;
  add_clearance(log, {bus ? bus->text() : "", seconds_ago});
  return true;
}

}  // namespace

std::string clearance_message(std::string_view bus_id) {
  return formatted("{}{}", operators_clearance, bus_id.empty() ? whole_machine : bus_id);
}

bool is_cleared_by(const Xid& xid, const KernelLog& log) {
  return std::ranges::any_of(log.clearances, [&](const Clearance& clearance) {
    return covers(clearance, xid) && clearance.seconds_ago && clearance.seconds_ago <= xid.seconds_ago;
  });
}

void add_xid(std::vector<Xid>& xids, const Xid& report) {
  const auto same = std::ranges::find_if(xids, [&](const Xid& seen) {
    return seen.code == report.code && seen.fatal == report.fatal && seen.bus_id == report.bus_id &&
           seen.index == report.index;
  });
  if (same != xids.end()) {
    const Xid earlier = std::exchange(*same, report);
    same->times += earlier.times;
    // The same report again, from a log without dates.
    if (report.times == 0 && report.logged_at.empty()) same->logged_at = earlier.logged_at;
  } else if (xids.size() < KernelLog::most_entries) {
    xids.push_back(report);
  }
}

void append_log(KernelLog& log, const KernelLog& later) {
  for (const Clearance& clearance : later.clearances) add_clearance(log, clearance);
  for (const Xid& xid : later.xids) add_xid(log.xids, xid);
  for (const Xid& xid : later.switch_xids) add_xid(log.switch_xids, xid);
  for (const BusEvent& event : later.bus_events) add_bus_event(log.bus_events, event);
  for (const StartFailure& failure : later.start_failures) add_once(log.start_failures, failure);
}

bool add_kernel_message(KernelLog& log, std::string_view message, const LogTime& time) {
  const auto seconds_ago = time.seconds_ago;
  message = trim(message);
  if (message.starts_with("NVRM: Xid (")) {
    const auto xid = parse_xid(message, time);
    if (!xid) return false;
    if (xid->action == "None") add_clearance(log, {xid->bus_id, seconds_ago});
    add_cause(log.xids, *xid, message);
    add_xid(log.xids, *xid);
    return true;
  }
  if (message.starts_with(operators_clearance))
    return add_operators_clearance(log, message.substr(operators_clearance.size()), seconds_ago);
  if (message.starts_with("SXid (") ||
      (message.starts_with("nvidia-nvswitch") && message.find("SXid (") != std::string_view::npos)) {
    // The lines of data that follow an SXid say neither Fatal nor Non-fatal, and are no further errors.
    const auto xid = parse_xid(message, time);
    if (xid && xid->fatal) add_xid(log.switch_xids, *xid);
    return xid.has_value();
  }
  if (message.starts_with("NVRM: loading NVIDIA UNIX")) {
    add_clearance(log, {"", seconds_ago});
    // Whatever module was rejected before, it was not this one.
    std::erase_if(log.start_failures,
                  [](const StartFailure& earlier) { return earlier.cause == StartFailure::Cause::unsigned_module; });
    return true;
  }
  if (message.starts_with("NVRM: GPU ") && message.ends_with(": GPU has fallen off the bus.")) {
    const std::string bus_id = bus_id_in(text_between(message, "NVRM: GPU ", ' '));
    add_implied_xid(log.xids, {.bus_id = bus_id,
                               .code = off_the_bus_xid,
                               .seconds_ago = seconds_ago,
                               .logged_at = time.date,
                               .line = printable(message.substr(0, longest_quoted_line))});
  }
  constexpr std::string_view naming = "NVRM: The NVIDIA GPU ";
  if (message.starts_with(naming)) log.card_named = bus_id_in(message.substr(naming.size()));
  return add_start_failure(log, message) || message.starts_with("NVRM:") || add_bus_message(log, message, time);
}

}  // namespace gpuscope
