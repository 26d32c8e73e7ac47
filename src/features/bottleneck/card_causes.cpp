// The card does nothing, or is not all the job's.
#include <cmath>

#include "base/text.hpp"
#include "features/bottleneck/causes.hpp"

namespace gpuscope::bottleneck::causes {
namespace {

/// Bytes a second. The driver's own traffic with an idle GPU stays below this.
constexpr double quiet_pcie = 50e6;
/// Without GPM a hang cannot be told from a kernel on one SM, but such a kernel seldom runs for this many seconds.
constexpr double longest_tiny_kernel = 29;
/// Percent of the time. A notebook that was left open has none.
constexpr double least_tenant_load = 10;

bool moves_no_data(const GpuEvidence& gpu) { return !(std::fmax(gpu.pcie_rx, gpu.pcie_tx) > quiet_pcie); }

Fit fit_of_stalled(const Evidence& e) {
  if (!makes_no_progress(e.gpu)) {
    // A loop that spins on every SM draws as much power as light work does.
    const bool may_spin =
        e.gpu.least_busy >= 99 && e.gpu.memory_utilization < 0.5 && e.gpu.power < e.gpu.power_limit / 2;
    return may_spin && !e.gpu.has_gpm ? Fit::possible : Fit::no;
  }
  return e.gpu.has_gpm || e.gpu.seconds >= longest_tiny_kernel ? Fit::likely : Fit::possible;
}

std::string reason_of_stalled(const Evidence& e) {
  const std::string peer = e.peer ? formatted(" It may wait for {} of the same job, which is {} busy.",
                                              e.peer->gpu->label(), percent(e.peer->busy))
                                  : "";
  return formatted("A kernel ran all the time, with no {}{}.{}",
                   e.gpu.has_gpm ? "floating-point arithmetic and no memory traffic" : "memory traffic",
                   e.gpu.power > 0 ? formatted(", at {:.0f} W", e.gpu.power) : "", peer);
}

Fit fit_of_idle(const Evidence& e) {
  const bool ran_nothing = e.gpu.most_busy < 0.05 && !(e.gpu.utilization >= 1) && moves_no_data(e.gpu);
  if (!e.has_process && e.gpu.busy < 1) return Fit::likely;
  if (!ran_nothing) return Fit::no;
  if (e.host.is_stopped) return Fit::likely;
  // Plain utilization rounds a few short kernels down to 0. The job's threads and their input still show.
  if (!e.gpu.has_gpm && e.host.job_cpu >= 0.01 && e.gpu.pcie_rx > quiet_pcie / 10) return Fit::possible;
  const bool host_works = e.host.job_cpu >= 0.5 || e.host.blocked_on_io >= 0.5 || e.writing_gap > 0;
  return host_works || e.works_at_other_times ? Fit::no : Fit::likely;
}

std::string reason_of_idle(const Evidence& e) {
  if (!e.has_process) return "No process uses it.";
  if (e.host.is_stopped) return "The job is stopped, as by Ctrl-Z or a debugger.";
  return e.host.is_seen ? "The job holds the GPU and launched nothing. Its threads sleep."
                        : "The job holds the GPU and launched nothing.";
}

std::string fix_of_idle(const Evidence& e) {
  if (!e.has_process) return "";
  if (e.host.is_stopped) return "fg, or kill -CONT.";
  return formatted(
      "if it should be working, py-spy dump --pid {} shows what it waits for. If not, end it to free the GPU.",
      pid_of(e));
}

std::ptrdiff_t working_tenants(const Evidence& e) {
  return std::ranges::count_if(e.tenants, [](const Tenant& tenant) { return tenant.load >= least_tenant_load; });
}

// Processes take turns on a GPU. That costs them time only once there are no gaps left to fill.
Fit fit_of_shared(const Evidence& e) {
  if (e.tenants.size() < 2) return Fit::no;
  if (working_tenants(e) >= 2) return is_starved(e) ? Fit::minor : Fit::likely;
  return std::isnan(e.tenants.front().load) && !is_starved(e) ? Fit::possible : Fit::no;
}

std::string reason_of_shared(const Evidence& e) {
  std::vector<std::string> pids;
  for (const Tenant& tenant : e.tenants) {
    if (tenant.load >= least_tenant_load && pids.size() < 6) pids.push_back(std::to_string(tenant.pid));
  }
  return formatted("{} processes run kernels on it (pids {}), and take turns. Its counters cover them all.",
                   working_tenants(e), join(pids, ", "));
}

Fit fit_of_throttled(const Evidence& e) {
  const double speed = e.gpu.clock / e.gpu.peak_clock;
  if (e.gpu.slowdown == Slowdown::none || !(speed < 0.9) || e.gpu.busy < 5) return Fit::no;
  return speed < 0.8 && !is_starved(e) ? Fit::likely : Fit::minor;
}

struct SlowdownWords {
  std::string_view by;
  std::string_view fix;
};
// As in Slowdown.
constexpr SlowdownWords slowdown_words[] = {
    {"", ""},
    {"heat", "check the fans and the airflow; gpuscope doctor has the temperatures."},
    {"the power supply's brake", "check the power supply and its cables; gpuscope doctor has more."},
    {"a hardware slowdown", "check the cooling and the power supply; gpuscope doctor has more."},
    {"a clock setting", "ask an administrator to reset the clocks (nvidia-smi -rgc and -rac)."},
    {"a power limit below the default",
     "ask an administrator to raise the limit (nvidia-smi -pl, or a cap in the BMC)."}};

const SlowdownWords& words_of(const Evidence& e) { return slowdown_words[static_cast<std::size_t>(e.gpu.slowdown)]; }

std::string summary_of_unknown(const Evidence& e) {
  if (e.gpu.seconds < least_seconds) return "too little was seen";
  return e.other_gap + e.writing_gap >= starved_gap
             ? formatted("waiting for the host {} of the time", percent(100 - e.gpu.busy))
             : formatted("busy {} of the time", percent(e.gpu.busy));
}

std::string reason_of_unknown(const Evidence& e) {
  if (e.gpu.seconds == 0) return "The GPU gave no reading of its utilization.";
  if (e.gpu.seconds < least_seconds) return "The job was seen on the GPU for less than a second.";
  if (is_starved(e) && !e.host.is_seen) return "What it waits for shows only in the job's threads.";
  if (e.gpu.has_gpm) return "The evidence fits more than one cause.";
  if (makes_no_progress(e.gpu)) return reason_of_stalled(e) + " Without GPM, a hang and a tiny kernel look alike.";
  if (is_starved(e)) return "The GPU waits for the host. Without GPM, the readings are too coarse to say for what.";
  return "The host keeps up with the GPU. What its kernels are limited by shows only in GPM, from Hopper on.";
}

std::string fix_of_unknown(const Evidence& e) {
  if (e.gpu.seconds == 0)
    return "gpuscope doctor, if it is a whole GPU. A MIG instance has readings only from Hopper on.";
  if (e.gpu.seconds < least_seconds) return "watch a longer stretch.";
  if (is_starved(e) && !e.host.is_seen) return "run this on the host, or in the job's own container.";
  if (makes_no_progress(e.gpu)) return "watch for longer, with --duration 30s.";
  return "a profiler, such as torch.profiler or Nsight Systems.";
}

}  // namespace

// In a hang one kernel stays on the same whole number of SMs, where a stream of tiny ones leaves them empty in between.
// Its loop may poll the host's memory, and takes the integer pipe. Much of that is real work, if the kernels do end.
bool makes_no_progress(const GpuEvidence& gpu) {
  const bool is_always_busy = gpu.busy >= 99 && gpu.least_busy >= 90;
  if (!is_always_busy || gpu.pcie_share() > 5) return false;
  if (!gpu.has_gpm) return gpu.memory_utilization < 0.5 && gpu.power < gpu.power_limit / 3;
  const double sms = gpu.resident_sm / 100 * gpu.sm_count;
  const bool stays_resident = sms > 0.9 && std::abs(sms - std::round(sms)) <= 0.015 + 0.001 * sms &&
                              gpu.residency_spread <= 0.011 + 0.002 * gpu.sm;
  const double floating_point = gpu.tensor + gpu.fp32 + std::fmax(gpu.fp64, 0) + std::fmax(gpu.fp16, 0);
  const bool computes_nothing =
      floating_point <= 0.004 * gpu.sm && (gpu.integer <= 0.1 * gpu.sm || gpu.least_busy >= 99.99);
  return stays_resident && computes_nothing && gpu.dram <= 0.2 && !(gpu.nvlink > 100e6);
}

const CauseRecord stalled{
    .cause = Cause::stalled,
    .id = "stalled",
    .word = "stalled",
    .phrase = "a hang",
    .fit = fit_of_stalled,
    .summary = [](const Evidence&) -> std::string { return "looks busy and does nothing, as in a hang"; },
    .reason = reason_of_stalled,
    .fix =
        [](const Evidence& e) {
          return formatted(
              "check whether its log still moves. py-spy dump --pid {} shows where it waits; under NCCL, look "
              "for a rank that has died or skipped a collective. A persistent kernel that waits for work "
              "looks the same.",
              pid_of(e));
        }};

const CauseRecord idle{.cause = Cause::idle,
                       .id = "idle",
                       .word = "",
                       .phrase = "an idle job",
                       .fit = fit_of_idle,
                       .summary = [](const Evidence&) -> std::string { return "idle"; },
                       .reason = reason_of_idle,
                       .fix = fix_of_idle};

const CauseRecord shared{
    .cause = Cause::shared,
    .id = "shared",
    .word = "shared",
    .phrase = "another process on the GPU",
    .fit = fit_of_shared,
    .summary = [](const Evidence&) -> std::string { return "shares the GPU with other work"; },
    .reason = reason_of_shared,
    .fix = [](const Evidence&) -> std::string { return "a GPU for each job; gpuscope run picks a free one."; }};

const CauseRecord throttled{.cause = Cause::throttled,
                            .id = "throttled",
                            .word = "throttled",
                            .phrase = "throttled clocks",
                            .fit = fit_of_throttled,
                            .summary =
                                [](const Evidence& e) {
                                  return formatted("throttled to {} of the peak clock",
                                                   percent(100 * e.gpu.clock / e.gpu.peak_clock));
                                },
                            .reason =
                                [](const Evidence& e) {
                                  return formatted("The SMs run at {:.0f} of {:.0f} MHz, held down by {}.", e.gpu.clock,
                                                   e.gpu.peak_clock, words_of(e).by);
                                },
                            .fix = [](const Evidence& e) { return std::string(words_of(e).fix); }};

const CauseRecord waits_for_peer{
    .cause = Cause::waits_for_peer,
    .id = "waits-for-peer",
    .word = "waits",
    .phrase = "a wait for another GPU",
    .fit = [](const Evidence& e) { return e.peer ? Fit::likely : Fit::no; },
    .summary = [](const Evidence& e) { return "waiting for " + e.peer->gpu->label(); },
    .reason =
        [](const Evidence& e) {
          return formatted(
              "It is {} busy, and gets no more done than {} of the same job, which is {} busy ({}). A "
              "collective that waits counts as busy.",
              percent(e.gpu.busy), e.peer->gpu->label(), percent(e.peer->busy), record_of(e.peer->cause).phrase);
        },
    .fix =
        [](const Evidence& e) {
          return is_healthy(e.peer->cause)
                     ? formatted("give each rank the same amount of work; {} has more.", e.peer->gpu->label())
                     : formatted("remove what holds {} back.", e.peer->gpu->label());
        }};

const CauseRecord unknown{.cause = Cause::unknown,
                          .id = "unknown",
                          .word = "",
                          .phrase = "something unknown",
                          .fit = [](const Evidence&) { return Fit::no; },
                          .summary = summary_of_unknown,
                          .reason = reason_of_unknown,
                          .fix = fix_of_unknown};

}  // namespace gpuscope::bottleneck::causes
