#pragma once

#include <gpuscope/bottleneck.hpp>

#include "features/bottleneck/trace.hpp"

// A stretch of samples, boiled down to the figures that the causes are told by. Any of them may be `unmeasured`.
namespace gpuscope::bottleneck {

using Cause = BottleneckCause;
/// Some of a trace's samples, in order.
using Stretch = std::vector<const Sample*>;

/// The facts and settings of a GPU that its readings are held against.
inline constexpr FieldId limit_fields[] = {field("compute_cap"),          field("sm.count"),
                                           field("memory.bandwidth"),     field("clocks.max.sm"),
                                           field("enforced.power.limit"), field("power.default_limit"),
                                           field("pcie.link.gen.max"),    field("pcie.link.width.max")};

/// A weighted mean of what was measured.
class Mean {
 public:
  void add(double value, double weight);
  [[nodiscard]] double value() const { return weight_ > 0 ? sum_ / weight_ : unmeasured; }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

enum class Slowdown { none, heat, power_brake, hardware, clock_setting, lowered_power_limit };

/// Shares are in percent, and means are over the whole stretch.
struct GpuEvidence {
  double seconds = 0;  ///< With a reading of how busy it was
  bool has_gpm = false;
  bool has_tensor_cores = true;
  double busy = unmeasured;
  double least_busy = unmeasured;  ///< In any sample
  double most_busy = unmeasured;
  double utilization = unmeasured;         ///< nvidia-smi's, in which copies count
  double memory_utilization = unmeasured;  ///< Of the time, not of the bandwidth

  double sm = unmeasured;
  double sm_count = unmeasured;
  double occupancy = unmeasured;
  // Without the emptiest quarter of the samples, in which a kernel that waits may have timed out and begun again.
  double resident_sm = unmeasured;       ///< The lowest `sm`
  double residency_spread = unmeasured;  ///< How far `sm` or `occupancy` differed between any two samples
  double tensor = unmeasured;
  double fp64 = unmeasured;
  double fp32 = unmeasured;
  double fp16 = unmeasured;
  double integer = unmeasured;
  double dram = unmeasured;

  // Bytes a second.
  double memory_bandwidth = unmeasured;
  double pcie_rx = unmeasured;
  double pcie_tx = unmeasured;
  double pcie_capacity = unmeasured;  ///< Each way
  double nvlink = unmeasured;         ///< Both ways

  double power = unmeasured;
  double power_limit = unmeasured;  ///< What the card is built for, also if its limit was lowered
  double clock = unmeasured;        ///< While busy
  double peak_clock = unmeasured;
  double power_capped = unmeasured;    ///< Of the busy time
  Slowdown slowdown = Slowdown::none;  ///< What held the clocks down for most of the busy time

  /// One of the shares above, over only the time in which a kernel ran.
  [[nodiscard]] double while_busy(double share) const;
  /// The busiest pipe.
  [[nodiscard]] double arithmetic() const;
  /// The busier direction, as a share of the link.
  [[nodiscard]] double pcie_share() const;
};

/// What the job did on the host while its GPU had nothing to run. Times are in CPUs: 1 is all the time of one.
struct HostEvidence {
  bool is_seen = false;
  bool is_stopped = false;

  /// The thread that launches kernels, with the framework's own that take turns with it.
  double launcher_cpu = unmeasured;
  /// The share of the GPU's idle time in which it ran, if it spins while it waits for the GPU, and if it sleeps.
  double launcher_in_gaps_least = unmeasured;
  double launcher_in_gaps_most = unmeasured;
  bool uses_xla = false;           ///< It then sleeps while it waits for the GPU, where other frameworks spin
  bool pins_memory = false;        ///< PyTorch's loader does it for the job
  double helper_cpu = unmeasured;  ///< The process's other threads
  int busy_helpers = 0;
  double main_thread_wait = unmeasured;  ///< On the run queue

  int workers = 0;  ///< Child processes that did something
  double worker_cpu = unmeasured;
  double worker_duty = unmeasured;  ///< How much of the time a typical one wanted a CPU

  double job_cpu = unmeasured;
  double run_queue = unmeasured;
  double throttled = unmeasured;  ///< As in JobSample
  double cpus = unmeasured;       ///< That it may use, by affinity and quota
  double quota = unmeasured;
  double host_cpus = unmeasured;
  double spare_cpus = unmeasured;  ///< Of those that it may use

  double blocked_on_io = unmeasured;  ///< The share of the samples with a thread in state D
  double disk_read = unmeasured;      ///< Bytes a second
};

/// Another GPU of the same job, which this one waits for.
struct AwaitedPeer {
  const Gpu* gpu = nullptr;
  Cause cause = Cause::unknown;  ///< Its own
  double busy = unmeasured;
};

struct Evidence {
  GpuEvidence gpu{};
  HostEvidence host{};

  bool has_process = false;
  std::vector<Tenant> tenants{};      ///< With their mean loads, the job's own first
  bool works_at_other_times = false;  ///< So a pause is a wait for something, and no idleness
  bool has_peers = false;             ///< The job runs on other GPUs too
  std::optional<AwaitedPeer> peer{};

  // Percent of the time in which the GPU was idle.
  double writing_gap = 0;  ///< While the job wrote files
  double other_gap = unmeasured;

  double write_rate = unmeasured;  ///< Bytes a second, while it wrote
  /// Bytes for each second of `other_gap`.
  double rx_in_gaps = unmeasured;
  double tx_in_gaps = unmeasured;
};

[[nodiscard]] GpuEvidence gpu_evidence(const Gpu& facts, std::size_t unit, const Stretch& stretch);
/// `is_weighted` counts each sample by how idle the GPU was in it, which takes readings that do not lag.
[[nodiscard]] HostEvidence host_evidence(const Trace& trace, std::size_t unit, const Stretch& stretch,
                                         bool is_weighted);
/// All but what depends on other GPUs and other times.
[[nodiscard]] Evidence gather_evidence(const Trace& trace, std::size_t unit, const Stretch& stretch);

/// The tenant that the verdict is about: ours, or else the one with the most load or memory. Null if there is none.
[[nodiscard]] const Tenant* lead_tenant(const Trace& trace, const GpuSample& gpu);
[[nodiscard]] const JobSample* lead_job(const Trace& trace, std::size_t unit, const Sample& sample);
/// For each sample, whether the job was writing files and the GPU waited.
[[nodiscard]] std::vector<bool> writing_samples(const Trace& trace, std::size_t unit, const Stretch& stretch);
/// Bytes a second.
[[nodiscard]] double written_to_files(const JobSample& job);

}  // namespace gpuscope::bottleneck
