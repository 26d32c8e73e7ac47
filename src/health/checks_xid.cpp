// The errors that the driver writes to the kernel log.
#include "base/text.hpp"
#include "base/units.hpp"
#include "health/checks.hpp"

namespace gpuscope::checks {
namespace {

struct Blame {
  Severity severity;
  const char* fix;
};

constexpr Blame program{
    Severity::note, "nothing for the GPU: a program is usually at fault, and 'compute-sanitizer PROGRAM' finds where"};
constexpr Blame doubtful{Severity::warning,
                         "read 'sudo dmesg | grep Xid', and look the number up in NVIDIA's Xid catalogue"};
constexpr Blame hardware{
    Severity::error,
    "stop its jobs and run 'sudo nvidia-smi --gpu-reset -i {gpu}', or reboot; if it comes back, replace the card"};
constexpr Blame detached{Severity::error, "reboot; if it comes back, check the card's power, cooling and seating"};

struct XidKind {
  std::int64_t code;
  std::string_view meaning;
  const Blame* blame;
};

// After NVIDIA's Xid catalogue.
constexpr XidKind xid_kinds[] = {
    {13, "graphics engine exception", &program},
    {31, "memory page fault", &program},
    {43, "a program's work was stopped", &program},
    {45, "clean-up after a program was killed or another error", &program},
    {46, "the GPU stopped processing", &hardware},
    {48, "double-bit ECC error", &hardware},
    {62, "an internal microcontroller halted", &hardware},
    {63, "a bad row or page of memory was recorded", &doubtful},
    {64, "a bad row or page of memory could not be recorded", &hardware},
    {74, "NVLink error", &hardware},
    {79, "the GPU fell off the bus", &detached},
    {92, "high rate of single-bit ECC errors", &doubtful},
    {94, "contained memory error", &doubtful},
    {95, "uncontained memory error", &hardware},
    {109, "context switch timed out", &hardware},
    {110, "security fault", &hardware},
    {119, "the GPU System Processor did not answer", &hardware},
    {120, "GPU System Processor error", &hardware},
    {136, "an NVLink failed its training", &hardware},
    {140, "unrecovered ECC error", &hardware},
    {143, "the GPU failed to initialise", &hardware},
    {154, "the recovery action changed", &doubtful},
    {158, "fatal timeout", &hardware},
};

}  // namespace

void xids(Report& report, const Installation& installation) {
  for (const Xid& xid : installation.xids.value_or(std::vector<Xid>())) {
    const Gpu* gpu = gpu_at(report.machine, xid.bus_id);
    // The log is the host's, and tells of other jobs' GPUs too.
    if (report.has("gpus-withheld") && (gpu == nullptr || gpu->state() == State::no_permission)) continue;
    const auto* known = std::ranges::find(xid_kinds, xid.code, &XidKind::code);
    const XidKind kind =
        known != std::end(xid_kinds) ? *known : XidKind{xid.code, "not one that gpuscope knows", &doubtful};
    // The log does not say when a GPU was reset, so an old error must not keep it out of service.
    const std::chrono::seconds age(xid.seconds_ago);
    const Severity severity =
        age > std::chrono::hours(1) ? std::max(kind.blame->severity, Severity::warning) : kind.blame->severity;
    Gpu unlisted;
    unlisted.set(field("pci.bus_id"), xid.bus_id);
    report.add(gpu != nullptr ? *gpu : unlisted, "xid", severity,
               formatted("logged Xid {} ({}) {}, last {} ago", xid.code, kind.meaning,
                         xid.times == 1 ? "once" : counted(xid.times, "time"), human_duration(age)),
               kind.blame->fix);
  }
}

}  // namespace gpuscope::checks
