#include "features/bottleneck/report.hpp"

#include <cmath>
#include <set>

#include "base/text.hpp"
#include "features/bottleneck/causes.hpp"
#include "features/bottleneck/peers.hpp"
#include "features/bottleneck/timeline.hpp"
#include "model/names.hpp"

namespace gpuscope::bottleneck {
namespace {

constexpr std::size_t longest_plot = 48;
constexpr std::size_t most_processes_shown = 32;

std::vector<double> busy_over_time(const Stretch& stretch, std::size_t unit) {
  std::vector<Mean> parts(std::min(stretch.size(), longest_plot));
  for (std::size_t i = 0; i < stretch.size(); ++i)
    parts[i * parts.size() / stretch.size()].add(stretch[i]->gpus[unit].busy(), stretch[i]->seconds);
  std::vector<double> busy(parts.size());
  std::ranges::transform(parts, busy.begin(), &Mean::value);
  return busy;
}

/// The latest first, and of those the job's own.
std::vector<Process> processes_on(const Trace& trace, std::size_t unit) {
  std::vector<Process> processes;
  const auto add = [&](const Tenant& tenant) {
    if (processes.size() == most_processes_shown || std::ranges::count(processes, tenant.pid, &Process::pid) != 0)
      return;
    Process& process = processes.emplace_back(Process{.pid = tenant.pid});
    if (tenant.memory >= 0) process.memory = std::llround(tenant.memory);
    if (tenant.load >= 0) process.load = std::llround(tenant.load);
    const auto found = trace.processes.find(tenant.pid);
    if (found == trace.processes.end()) return;
    process.user = found->second.user;
    process.command = found->second.command;
    process.program = split(process.command, ' ').front();
    process.workload.job = found->second.job;
  };
  for (auto sample = trace.samples.all().rbegin(); sample != trace.samples.all().rend(); ++sample) {
    if (const Tenant* lead = lead_tenant(trace, sample->gpus[unit])) add(*lead);
    std::ranges::for_each(sample->gpus[unit].tenants, add);
  }
  return processes;
}

bool ran_our_process(const Trace& trace, std::size_t unit) {
  return std::ranges::any_of(processes_on(trace, unit), [&](const Process& process) {
    const auto found = trace.processes.find(process.pid);
    return found != trace.processes.end() && found->second.is_ours;
  });
}

/// Jobs that ended, began or restarted while they were watched.
void note_changes(const Trace& trace, std::size_t unit, std::vector<std::string>& notes) {
  const auto& samples = trace.samples.all();
  const auto has_job = [&](const Sample& sample) { return !sample.gpus[unit].tenants.empty(); };
  const auto first = std::ranges::find_if(samples, has_job);
  if (trace.subject != Trace::Subject::machine || first == samples.end()) return;
  const auto last = std::find_if(samples.rbegin(), samples.rend(), has_job);
  const std::int64_t first_pid = lead_tenant(trace, first->gpus[unit])->pid;
  if (first != samples.begin()) notes.push_back(formatted("The job began after {:.1f} s.", first->start()));
  if (std::ranges::count(last->gpus[unit].tenants, first_pid, &Tenant::pid) == 0)
    notes.push_back(formatted("Pid {} ended, and another process took its place.", first_pid));
  if (last != samples.rbegin())
    notes.push_back(formatted("The job ended after {:.1f} s. The verdict is of the time before.", last->time));
}

void note_blind_spots(const Gpu& gpu, const Evidence& evidence, std::vector<std::string>& notes) {
  if (const auto reason = reason_for_state(gpu)) notes.push_back(formatted("Its state: {}.", to_string(*reason)));
  if (evidence.gpu.seconds < causes::least_seconds || !(evidence.gpu.busy >= 1) || !causes::is_starved(evidence))
    return;
  if (!evidence.host.is_seen) {
    notes.emplace_back("The job's threads cannot be seen from here: it is in another container, or /proc hides it.");
  } else if (std::isnan(evidence.write_rate)) {
    notes.emplace_back("Only the job's own user can see what it reads and writes.");
  }
}

/// A mean over the whole run hides a state that the job was in for only a part of it, such as a hang at its end.
Stretch telling_part(const Stretch& stretch, std::span<const GpuBottleneck::Span> timeline, Cause of_whole) {
  const auto ranked = seconds_by_cause(timeline);
  if (ranked.size() < 2) return stretch;
  const bool ends_stalled = timeline.back().cause == Cause::stalled;
  const Cause cause = ends_stalled ? Cause::stalled : ranked.front().first;
  const bool is_state = cause < Cause::file_writes;
  if (cause == of_whole || (!is_state && of_whole != Cause::unknown)) return stretch;
  Stretch part;
  for (const Sample* sample : stretch) {
    const auto span =
        std::ranges::lower_bound(timeline, sample->time - sample->seconds / 2, {}, &GpuBottleneck::Span::to);
    if (span != timeline.end() && span->cause == cause) part.push_back(sample);
  }
  return part;
}

GpuBottleneck judge_unit(const Trace& trace, std::size_t unit) {
  const Stretch stretch = steady_stretch(trace, unit);
  GpuBottleneck result{.gpu = *trace.units()[unit],
                       .processes = processes_on(trace, unit),
                       .busy = busy_over_time(stretch, unit),
                       .timeline = timeline_of(trace, unit, stretch)};
  Evidence evidence = evidence_among_peers(trace, unit, stretch);
  Verdict verdict = decide(evidence);
  if (const Stretch part = telling_part(stretch, result.timeline, verdict.cause); part.size() != stretch.size()) {
    evidence = evidence_among_peers(trace, unit, part);
    verdict = decide(evidence);
  }

  const CauseRecord& record = record_of(verdict.cause);
  result.cause = verdict.cause;
  result.second = verdict.second;
  result.alternatives = verdict.alternatives;
  if (evidence.peer) result.peer = *evidence.peer->gpu;
  result.summary = record.summary(evidence);
  result.reason = record.reason(evidence);
  if (verdict.second) result.reason += formatted(" A second cause: {}.", record_of(*verdict.second).summary(evidence));
  result.fix = record.fix(evidence);
  for (const auto& [key, figure] : figures_of(evidence)) {
    if (std::isfinite(figure)) result.evidence.emplace(key, figure);
  }
  if (trace.subject == Trace::Subject::command && !stretch.empty() && !result.processes.empty())
    result.startup_seconds = stretch.front()->start();
  note_changes(trace, unit, result.notes);
  note_blind_spots(result.gpu, evidence, result.notes);
  return result;
}

}  // namespace

std::vector<std::pair<std::string_view, double>> figures_of(const Evidence& evidence) {
  const GpuEvidence& gpu = evidence.gpu;
  const HostEvidence& host = evidence.host;
  return {{"seconds", gpu.seconds},
          {"busy", gpu.busy},
          {"utilization", gpu.utilization},
          {"memory_utilization", gpu.memory_utilization},
          {"sm", gpu.sm},
          {"occupancy", gpu.occupancy},
          {"arithmetic", gpu.arithmetic()},
          {"tensor", gpu.tensor},
          {"fp64", gpu.fp64},
          {"fp32", gpu.fp32},
          {"fp16", gpu.fp16},
          {"integer", gpu.integer},
          {"dram", gpu.dram},
          {"memory_bandwidth", gpu.memory_bandwidth},
          {"pcie_rx", gpu.pcie_rx},
          {"pcie_tx", gpu.pcie_tx},
          {"nvlink", gpu.nvlink},
          {"power", gpu.power},
          {"clock", gpu.clock},
          {"power_capped", gpu.power_capped},
          {"writing", evidence.writing_gap},
          {"write_rate", evidence.write_rate},
          {"disk_read_rate", host.disk_read},
          {"thread_cpu", host.launcher_cpu},
          {"other_threads_cpu", host.helper_cpu},
          {"workers", host.is_seen ? host.workers : unmeasured},
          {"worker_duty", 100 * host.worker_duty},
          {"job_cpu", host.job_cpu},
          {"run_queue", host.run_queue},
          {"quota_throttled", 100 * host.throttled},
          {"cpus", host.cpus},
          {"spare_cpus", host.spare_cpus}};
}

BottleneckReport judge_trace(const Trace& trace) {
  const Machine& machine = trace.machine;
  BottleneckReport report{.machine = {.host = machine.host,
                                      .origin = machine.origin,
                                      .recording = machine.recording,
                                      .taken_at = machine.taken_at},
                          .seconds = trace.samples.all().empty() ? 0 : trace.samples.all().back().time};
  std::set<std::size_t> ours;
  const std::size_t units = trace.units().size();
  for (std::size_t unit = 0; unit < units; ++unit) {
    if (ran_our_process(trace, unit)) ours.insert(unit);
  }
  for (std::size_t unit = 0; unit < units; ++unit) {
    if (!ours.empty() && !ours.contains(unit)) continue;
    GpuBottleneck& gpu = report.gpus.emplace_back(judge_unit(trace, unit));
    if (trace.subject != Trace::Subject::machine && ours.empty() && !gpu.processes.empty())
      gpu.notes.emplace_back("No process of this program was seen on a GPU, so this may be another job.");
  }
  return report;
}

}  // namespace gpuscope::bottleneck
