#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuscope {

/// The log's reports of one Xid error on one card, or of one SXid on one NVSwitch.
struct Xid {
  std::string bus_id;  ///< Empty if the sender has masked it
  std::int64_t code = 0;
  std::int64_t times = 1;
  std::optional<std::int64_t> seconds_ago = 0;  ///< Of the latest. A pasted log has no age that we know
  std::optional<bool> fatal{};                  ///< NVLink 5 errors and SXids say so. The two kinds are kept apart
  std::string action{};                         ///< What the latest Xid 154 asks for, such as "Node Reboot Required"
  std::string program{};                        ///< The name of the process in the latest; empty if the line has none
  bool cleared = false;                         ///< A Clearance has come since the latest
  bool heard = false;                           ///< It came as an event of NVML's, and not from the log
  std::string logged_at{};                      ///< The date that a pasted log gives the latest
  std::string line{};                           ///< The latest
  std::optional<std::int64_t> index{};          ///< Of its GPU, if pasted text gives no bus id
};

/// The log's reports of one kind of trouble with a PCIe link or a network card.
struct BusEvent {
  enum class Kind { pcie_fatal, pcie_nonfatal, pcie_corrected, link_down, link_up, nic_failed };
  Kind kind{};
  std::string bus_id;
  std::string driver;  ///< That logged it, such as pcieport, nvidia or mlx5_core
  std::string netdev;  ///< Such as ib2
  std::int64_t times = 1;
  std::optional<std::int64_t> seconds_ago = 0;
  std::string logged_at{};
  std::string line{};
};
inline constexpr std::string_view bus_event_names[] = {"pcie-fatal", "pcie-nonfatal", "pcie-corrected",
                                                       "link-down",  "link-up",       "nic-failed"};

/// A line after which earlier Xids no longer count: the driver was loaded, its recovery action went back to none, or
/// the operator gave the word.
struct Clearance {
  std::string bus_id;  ///< Empty for every GPU and NVSwitch
  std::optional<std::int64_t> seconds_ago;
};

/// A line in which the driver or the kernel says why a card, or the module, did not start.
struct StartFailure {
  /// The most telling first.
  enum class Cause {
    needs_open_module,
    needs_closed_module,
    legacy_card,
    unsigned_module,
    power_cables,
    no_address_space,
    fell_off_bus,
    no_firmware,
    init_failed
  };
  Cause cause;
  std::string bus_id;  ///< Empty if the line does not say
  std::string detail;  ///< The branch that a legacy card needs, or RmInitAdapter's code

  friend bool operator==(const StartFailure&, const StartFailure&) = default;
};
inline constexpr std::string_view start_failure_names[] = {
    "needs-open-module", "needs-closed-module", "legacy-card", "unsigned-module", "power-cables",
    "no-address-space",  "fell-off-bus",        "no-firmware", "init-failed"};

/// What the kernel's log says of the GPUs, and of the bus and the network around them.
struct KernelLog {
  /// Each list stops growing here: eight times what 16 GPUs would need for eight kinds of error each.
  static constexpr std::size_t most_entries = 1024;

  std::vector<Xid> xids;
  std::vector<Xid> switch_xids;
  std::vector<StartFailure> start_failures;
  std::vector<Clearance> clearances{};  ///< The latest for each card
  std::vector<BusEvent> bus_events{};   ///< In the order of their latest reports
  std::string card_named{};             ///< By the first line of a message that goes on in others

  [[nodiscard]] bool empty() const {
    return xids.empty() && switch_xids.empty() && start_failures.empty() && bus_events.empty();
  }
};

/// When a line was logged. A live log tells its age, and a pasted one may tell its date.
struct LogTime {
  std::optional<std::int64_t> seconds_ago{};
  std::string date{};
};

/// The most of a line that is kept as evidence.
inline constexpr std::size_t longest_quoted_line = 400;

/// Adds one line, oldest first, without the time or prefix that dmesg and syslog put before it. False if it is none of
/// ours. Only a line that starts as the driver's do counts, since other lines quote text that anyone can choose.
bool add_kernel_message(KernelLog& log, std::string_view message, const LogTime& time);
/// Its part for the lines of PCIe's error reporting and of mlx5, which start "DRIVER BUS_ID".
bool add_bus_message(KernelLog& log, std::string_view message, const LogTime& time);
/// Adds all of a log that came later.
void append_log(KernelLog& log, const KernelLog& later);

/// What `gpuscope clear-xids` writes to the kernel's log. With no bus id it is for the whole machine.
[[nodiscard]] std::string clearance_message(std::string_view bus_id);
/// For an Xid that is not in the log: whether the log has a clearance from after it.
[[nodiscard]] bool is_cleared_by(const Xid& xid, const KernelLog& log);

/// Counts one more report into its entry.
void add_xid(std::vector<Xid>& xids, const Xid& report);
void add_bus_event(std::vector<BusEvent>& events, BusEvent report);

}  // namespace gpuscope
