// The GPU waits for the host.
#include <cmath>

#include "base/text.hpp"
#include "features/bottleneck/causes.hpp"

namespace gpuscope::bottleneck::causes {
namespace {

/// A thread that runs for this much of the time never waits for anyone.
constexpr double saturated = 0.85;
/// Bytes a second that one thread moves between pageable memory and the GPU. On the way back it also has to fault in
/// the pages of a new array.
constexpr double pageable_rx = 8e9;
constexpr double pageable_tx = 2e9;
/// Bytes a second that a thread sends the GPU by doing nothing but launch kernels.
constexpr double launch_traffic = 300e6;

/// A cause of the gaps matters only as much as they do.
Fit for_gaps(const Evidence& e, Fit fit) {
  if (is_starved(e)) return fit;
  return e.other_gap >= noticeable_gap && fit == Fit::likely ? Fit::minor : Fit::no;
}

std::string idle_share(const Evidence& e) { return percent(e.other_gap) + " of the time"; }

std::string cpus_text(double cpus) { return cpus == 1 ? "1 CPU" : formatted("{:g} CPUs", std::round(cpus * 10) / 10); }

double launcher_in_gaps(const HostEvidence& host) {
  return host.uses_xla ? host.launcher_in_gaps_most : host.launcher_in_gaps_least;
}

bool children_run_flat_out(const HostEvidence& host) { return host.worker_duty >= 0.6 && host.worker_cpu >= 0.5; }

/// Python's threads share one lock, so together they may be flat out on one CPU.
bool helpers_run_flat_out(const HostEvidence& host) {
  return host.helper_cpu >= 0.6 && host.helper_cpu + host.launcher_cpu >= saturated;
}

bool waits_for_children(const HostEvidence& host) {
  return children_run_flat_out(host) && launcher_in_gaps(host) < saturated;
}

bool waits_for_helpers(const HostEvidence& host) { return helpers_run_flat_out(host) && launcher_in_gaps(host) < 0.6; }

Fit fit_of_file_writes(const Evidence& e) {
  if (e.writing_gap >= 10 && e.writing_gap >= e.other_gap) return Fit::likely;
  if (e.writing_gap >= 4) return Fit::minor;
  // Another user's writes are hidden, but a checkpoint has to leave the GPU first.
  const bool may_write = std::isnan(e.write_rate) && e.tx_in_gaps > std::max(100e6, e.rx_in_gaps);
  return may_write ? for_gaps(e, Fit::possible) : Fit::no;
}

bool queues_for_cpus(const HostEvidence& host) {
  return host.run_queue >= 0.2 && host.run_queue >= 0.25 * (host.run_queue + host.job_cpu);
}

enum class CpuLimit { quota, affinity, neighbors, machine };

CpuLimit cpu_limit_of(const HostEvidence& host) {
  if (host.throttled >= 0.25) return CpuLimit::quota;
  if (host.job_cpu < 0.7 * host.cpus) return CpuLimit::neighbors;
  return host.cpus < host.host_cpus ? CpuLimit::affinity : CpuLimit::machine;
}

bool lacks_cpus(const HostEvidence& host) {
  if (host.throttled >= 0.5) return true;
  // The thread pools of a few processes fill any machine, and would fill a larger one too.
  const bool crowds_itself = cpu_limit_of(host) == CpuLimit::machine && host.workers < host.cpus / 2;
  if (crowds_itself && host.main_thread_wait < 0.3) return false;
  // Without room, more workers would only queue.
  return queues_for_cpus(host) || (waits_for_children(host) && host.spare_cpus < std::min(0.5, 0.2 * host.cpus));
}

Fit fit_of_too_few_cpus(const Evidence& e) {
  if (lacks_cpus(e.host)) return for_gaps(e, Fit::likely);
  return queues_for_cpus(e.host) ? for_gaps(e, Fit::minor) : Fit::no;
}

std::string reason_of_too_few_cpus(const Evidence& e) {
  const HostEvidence& host = e.host;
  const std::string queue = queues_for_cpus(host)
                                ? formatted("Its threads spend {} of their time waiting for a CPU",
                                            percent(100 * host.run_queue / (host.run_queue + host.job_cpu)))
                                : "It uses all the CPU time that it can get";
  switch (cpu_limit_of(host)) {
    case CpuLimit::quota: return formatted("{}: its cgroup's quota of {} runs out.", queue, cpus_text(host.quota));
    case CpuLimit::affinity:
      return formatted("{}: it may run on {:.0f} of the host's {}.", queue, host.cpus, cpus_text(host.host_cpus));
    case CpuLimit::neighbors: return formatted("{}, and get {} in all.", queue, cpus_text(host.job_cpu));
    default: return queue + ", and the host has no more.";
  }
}

std::string fix_of_too_few_cpus(const Evidence& e) {
  switch (cpu_limit_of(e.host)) {
    case CpuLimit::quota: return "a higher CPU limit (docker --cpus, or resources.limits.cpu in Kubernetes).";
    case CpuLimit::affinity:
      return "more CPUs for the job (--cpus-per-task in Slurm, taskset, or docker --cpuset-cpus).";
    case CpuLimit::neighbors:
      return "move other work off its CPUs, and check that its workers are not pinned to a few.";
    default: return "cheaper preprocessing, one thread for each worker (OMP_NUM_THREADS=1), or a host with more CPUs.";
  }
}

/// The share of the gaps that the traffic would take from pinned memory, which a link carries at 85 % of its rate.
double pinned_copy_time(const Evidence& e) { return (e.rx_in_gaps + e.tx_in_gaps) / (0.85 * e.gpu.pcie_capacity); }

double pageable_copy_time(const Evidence& e) {
  const double data = e.host.pins_memory ? 0 : std::max(e.rx_in_gaps - launch_traffic * 100 / e.other_gap, 0.0);
  return data / pageable_rx + e.tx_in_gaps / pageable_tx;
}

Fit fit_of_host_copy(const Evidence& e) {
  const GpuEvidence& gpu = e.gpu;
  // Traffic between the GPUs of a job crosses PCIe too, unless they have NVLink.
  const bool may_be_peers = e.has_peers && !(gpu.nvlink > 0) && !is_starved(e);
  if (gpu.pcie_share() >= 60) {
    const bool kernels_keep_up =
        gpu.has_gpm ? std::fmax(gpu.arithmetic(), gpu.dram) < 60 : !(gpu.memory_utilization >= 75);
    return may_be_peers || !kernels_keep_up ? Fit::possible : Fit::likely;
  }
  if (!gpu.has_gpm && !is_starved(e)) return gpu.pcie_share() >= 15 ? Fit::possible : Fit::no;
  if (waits_for_children(e.host)) return Fit::no;
  // nvidia-smi's utilization counts the copy engines, and GPM's does not.
  const double copying = std::fmax(
      pinned_copy_time(e), gpu.has_gpm && std::isnan(gpu.pcie_rx) ? (gpu.utilization - gpu.busy) / e.other_gap : 0);
  if (copying >= 0.4) return for_gaps(e, Fit::likely);
  if (launcher_in_gaps(e.host) + e.host.helper_cpu < 0.5) return Fit::no;
  if (pageable_copy_time(e) >= 0.45) return for_gaps(e, Fit::likely);
  return pageable_copy_time(e) >= 0.15 ? for_gaps(e, Fit::possible) : Fit::no;
}

bool copies_are_pinned(const Evidence& e) { return e.gpu.pcie_share() >= 60 || pinned_copy_time(e) >= 0.5; }

std::string reason_of_host_copy(const Evidence& e) {
  const GpuEvidence& gpu = e.gpu;
  const std::string link = gpu.pcie_capacity > 0 ? formatted(", on a link of {}", rate(gpu.pcie_capacity)) : "";
  return formatted("PCIe carries {} to the GPU and {} back{}.{}", rate(gpu.pcie_rx), rate(gpu.pcie_tx), link,
                   copies_are_pinned(e) ? "" : " That is the pace of pageable memory, which a CPU copies too.");
}

Fit fit_of_input_workers(const Evidence& e) {
  const HostEvidence& host = e.host;
  if (!host.is_seen) return for_gaps(e, Fit::possible);
  if (waits_for_children(host)) return for_gaps(e, Fit::likely);
  if (waits_for_helpers(host)) {
    // One busy thread beside the main one may load the data, or launch the kernels. Kernels that fill the GPU are
    // seldom hard to launch in time.
    const bool loads_data = host.helper_cpu >= 1.5 || e.gpu.while_busy(e.gpu.sm) >= 65;
    return for_gaps(e, loads_data ? Fit::likely : Fit::possible);
  }
  const bool works_part_time = host.worker_duty >= 0.35 || host.worker_cpu >= 0.7 || host.helper_cpu >= 0.4;
  return works_part_time && launcher_in_gaps(host) < 0.5 ? for_gaps(e, Fit::possible) : Fit::no;
}

std::string reason_of_input_workers(const Evidence& e) {
  const HostEvidence& host = e.host;
  const bool are_processes = waits_for_children(host);
  const int count = std::max(are_processes ? host.workers : host.busy_helpers, 1);
  const std::string_view noun = are_processes ? "loader worker" : "loader thread";
  const std::string who = count == 1   ? formatted("Its one {} runs", noun)
                          : count == 2 ? formatted("Both {}s run", noun)
                                       : formatted("All {} {}s run", count, noun);
  if (std::isnan(host.spare_cpus + host.cpus)) return who + " flat out.";
  return formatted("{} flat out, and {:.0f} of its {} are idle.", who, host.spare_cpus, cpus_text(host.cpus));
}

std::string fix_of_input_workers(const Evidence& e) {
  if (!waits_for_children(e.host) && e.host.helper_cpu < 1.5)
    return "worker processes in place of threads (num_workers in PyTorch), or cheaper preprocessing.";
  return "more workers (num_workers in PyTorch), or cheaper preprocessing.";
}

Fit fit_of_host_thread(const Evidence& e) {
  const HostEvidence& host = e.host;
  if (!host.is_seen) return for_gaps(e, Fit::possible);
  if (waits_for_children(host) || lacks_cpus(host) || pageable_copy_time(e) >= 0.75) return Fit::no;
  if (waits_for_helpers(host)) {
    if (host.helper_cpu >= 1.5) return Fit::no;
    return for_gaps(e, fit_of_input_workers(e) == Fit::likely ? Fit::possible : Fit::likely);
  }
  if (launcher_in_gaps(host) >= 0.5) return for_gaps(e, Fit::likely);
  // A thread that runs for just as long as the GPU rests may have been told to sleep while it waits.
  const bool takes_turns = std::abs(host.launcher_cpu - e.other_gap / 100) < 0.05;
  return launcher_in_gaps(host) >= 0.35 || takes_turns ? for_gaps(e, Fit::possible) : Fit::no;
}

/// Launches that come too slowly leave kernels so small that most SMs have no block.
bool is_launch_bound(const Evidence& e) { return e.gpu.while_busy(e.gpu.sm) < 65; }

std::string reason_of_host_thread(const Evidence& e) {
  const std::string thread = "Its own thread runs while the GPU has nothing to do";
  if (e.gpu.most_busy < 0.05) return thread + ", and launched no kernel at all.";
  if (!e.gpu.has_gpm) return thread + ": launches, Python, synchronization, or loading data inline.";
  if (is_launch_bound(e))
    return formatted(
        "{}, and its kernels fill {} of the SMs: too many small launches, or a sync such as .item() in a loop.", thread,
        e.gpu.while_busy(e.gpu.sm) < 1 ? "under 1 %" : percent(e.gpu.while_busy(e.gpu.sm)));
  return thread + ", between kernels that fill the GPU: it loads data or computes on the CPU between steps.";
}

std::string fix_of_host_thread(const Evidence& e) {
  if (e.gpu.most_busy < 0.05)
    return formatted("check that the model and the data are on the GPU; py-spy top --pid {} shows what runs.",
                     pid_of(e));
  const std::string launches =
      "a larger batch, CUDA graphs (torch.compile with mode=\"reduce-overhead\", or jax.jit), and no .item() in the "
      "loop";
  const std::string loading = "loader workers (num_workers in PyTorch), or that work on the GPU";
  if (!e.gpu.has_gpm) return formatted("{}; or {}.", loading, launches);
  return (is_launch_bound(e) ? launches : loading) + '.';
}

Fit fit_of_input_wait(const Evidence& e) {
  const HostEvidence& host = e.host;
  if (!host.is_seen) return for_gaps(e, Fit::possible);
  if (waits_for_children(host) || waits_for_helpers(host) || lacks_cpus(host)) return Fit::no;
  if (launcher_in_gaps(host) < 0.5) return for_gaps(e, Fit::likely);
  return launcher_in_gaps(host) < 0.65 ? for_gaps(e, Fit::possible) : Fit::no;
}

std::string reason_of_input_wait(const Evidence& e) {
  const HostEvidence& host = e.host;
  const std::string who =
      host.workers > 0 ? formatted("It and its {} sleep", counted(host.workers, "worker")) : "It sleeps";
  if (host.disk_read > 1e6)
    return formatted("{} while the GPU has nothing to do, and reads from disk come at {}.", who, rate(host.disk_read));
  return formatted("{} while the GPU has nothing to do: {}.", who,
                   host.blocked_on_io >= 0.3 ? "blocked on storage" : "waiting for storage, the network or requests");
}

}  // namespace

const CauseRecord file_writes{
    .cause = Cause::file_writes,
    .id = "file-writes",
    .word = "writing",
    .phrase = "file writes",
    .fit = fit_of_file_writes,
    .summary = [](const Evidence& e) { return formatted("writing files {} of the time", percent(e.writing_gap)); },
    .reason =
        [](const Evidence& e) {
          return formatted("The GPU waits while the job writes at {}, as for checkpoints.", rate(e.write_rate));
        },
    .fix = [](const Evidence&) -> std::string {
      return "save less often, or in the background (torch.distributed.checkpoint.async_save).";
    }};

const CauseRecord too_few_cpus{.cause = Cause::too_few_cpus,
                               .id = "too-few-cpus",
                               .word = "few CPUs",
                               .phrase = "too few CPUs",
                               .fit = fit_of_too_few_cpus,
                               .summary = [](const Evidence& e) { return "waiting for a CPU " + idle_share(e); },
                               .reason = reason_of_too_few_cpus,
                               .fix = fix_of_too_few_cpus};

const CauseRecord host_copy{
    .cause = Cause::host_copy,
    .id = "host-copy",
    .word = "PCIe",
    .phrase = "PCIe copies",
    .fit = fit_of_host_copy,
    .summary = [](const Evidence&) -> std::string { return "limited by copies between the host and the GPU"; },
    .reason = reason_of_host_copy,
    .fix = [](const Evidence& e) -> std::string {
      return copies_are_pinned(e) ? "keep the data on the GPU, or send it in a smaller type."
                                  : "pinned memory (pin_memory=True, non_blocking=True), or keep the data on the GPU.";
    }};

const CauseRecord input_workers{.cause = Cause::input_workers,
                                .id = "input-workers",
                                .word = "loader",
                                .phrase = "slow loader workers",
                                .fit = fit_of_input_workers,
                                .summary = [](const Evidence& e) { return "waiting for data " + idle_share(e); },
                                .reason = reason_of_input_workers,
                                .fix = fix_of_input_workers};

const CauseRecord host_thread{
    .cause = Cause::host_thread,
    .id = "host-thread",
    .word = "host",
    .phrase = "the job's own thread",
    .fit = fit_of_host_thread,
    .summary = [](const Evidence& e) { return "CPU-bound, waiting for its own thread " + idle_share(e); },
    .reason = reason_of_host_thread,
    .fix = fix_of_host_thread};

const CauseRecord input_wait{
    .cause = Cause::input_wait,
    .id = "input-wait",
    .word = "input",
    .phrase = "slow storage or network",
    .fit = fit_of_input_wait,
    .summary = [](const Evidence& e) { return "waiting for input " + idle_share(e); },
    .reason = reason_of_input_wait,
    .fix = [](const Evidence&) -> std::string {
      return "more reads in flight (num_workers, prefetch_factor), or the data on a local disk. A server has room for "
             "more requests.";
    }};

}  // namespace gpuscope::bottleneck::causes
