#include <cmath>

#include "features/bottleneck/evidence.hpp"

namespace gpuscope::bottleneck {
namespace {

/// Below this, a thread or a process only polls.
constexpr double least_working_cpu = 0.015;

/// PyTorch runs the backward pass on a thread of its own, while the main thread sleeps.
bool launches_kernels(const ThreadSample& thread, const ProcessSample& process) {
  return thread.tid == process.pid || thread.name.starts_with("pt_autograd") || thread.name.starts_with("cuda") ||
         is_xla_thread(thread.name);
}

double cpu_of_threads(const ProcessSample& process) {
  double cpu = 0;
  for (const ThreadSample& thread : process.threads) cpu += thread.cpu;
  return cpu;
}

/// Its threads are measured to the nanosecond, and the whole only in ticks. But only the whole has every thread.
double cpu_of(const ProcessSample& process) {
  constexpr double rounding = 0.1;
  const double threads = cpu_of_threads(process);
  return process.cpu > threads + rounding ? process.cpu : threads;
}

double wait_of(const ProcessSample& process) {
  double wait = 0;
  for (const ThreadSample& thread : process.threads) wait += thread.wait;
  return wait;
}

/// The job in one sample.
struct Moment {
  const Sample* sample;
  const JobSample* job;
  double busy;  ///< Of the GPU, from 0 to 1
  double weight;
};

double mean_of(std::span<const Moment> moments, const std::function<double(const Moment&)>& figure) {
  Mean mean;
  for (const Moment& moment : moments) mean.add(figure(moment), moment.weight);
  return mean.value();
}

double total_weight(std::span<const Moment> moments) {
  double total = 0;
  for (const Moment& moment : moments) total += moment.weight;
  return total;
}

double launching_cpu(const ProcessSample& process) {
  double cpu = 0;
  for (const ThreadSample& thread : process.threads) cpu += launches_kernels(thread, process) ? thread.cpu : 0;
  return cpu;
}

// A thread that spins while the GPU works can have run in the gaps only for what is left of its time. One that sleeps
// may have spent all of it there.
void add_launcher_in_gaps(HostEvidence& host, std::span<const Moment> moments, bool each_sample,
                          double (*cpu_in)(const ProcessSample&)) {
  Mean cpu, gap, least, most;
  for (const Moment& moment : moments) {
    const double ran = std::min(cpu_in(moment.job->own), 1.0);
    const double seconds = moment.sample->seconds;
    cpu.add(ran, seconds);
    gap.add(1 - moment.busy, seconds);
    least.add(std::max(ran - moment.busy, 0.0), seconds);
    most.add(std::min(ran, 1 - moment.busy), seconds);
  }
  const double idle = gap.value();
  if (!(idle > 0)) return;
  host.launcher_in_gaps_least = (each_sample ? least.value() : std::max(cpu.value() - (1 - idle), 0.0)) / idle;
  host.launcher_in_gaps_most = (each_sample ? most.value() : std::min(cpu.value(), idle)) / idle;
}

void add_own_threads(HostEvidence& host, std::span<const Moment> moments, bool is_weighted) {
  const double own_cpu = mean_of(moments, [](const Moment& moment) { return cpu_of(moment.job->own); });
  host.launcher_cpu = mean_of(moments, [](const Moment& moment) { return launching_cpu(moment.job->own); });
  // A main thread that does too little for all those kernels has left the GPU to another, as in a server.
  const double busy = mean_of(moments, [](const Moment& moment) { return moment.busy; });
  const bool main_launches = host.launcher_cpu >= std::max(least_working_cpu / 3, host.uses_xla ? 0 : 0.08 * busy);
  if (!main_launches) host.launcher_cpu = own_cpu;
  host.helper_cpu = std::max(own_cpu - host.launcher_cpu, 0.0);
  host.main_thread_wait = mean_of(moments, [](const Moment& moment) { return moment.job->own.threads.front().wait; });
  add_launcher_in_gaps(host, moments, is_weighted, main_launches ? launching_cpu : cpu_of);

  std::map<std::int64_t, double> helpers;
  const double total = total_weight(moments);
  for (const Moment& moment : moments) {
    for (const ThreadSample& thread : moment.job->own.threads) {
      host.pins_memory = host.pins_memory || thread.name == "pt_data_pin";
      if (!launches_kernels(thread, moment.job->own)) helpers[thread.tid] += thread.cpu * moment.weight / total;
    }
  }
  for (const auto& [tid, cpu] : helpers) host.busy_helpers += main_launches && cpu >= 0.5 ? 1 : 0;
}

void add_workers(HostEvidence& host, std::span<const Moment> moments) {
  struct Worker {
    Mean demand;
    double seconds = 0;
    double share = 0;  ///< Its demand, over the whole stretch
  };
  const double total = total_weight(moments);
  std::map<std::int64_t, Worker> workers;
  for (const Moment& moment : moments) {
    for (const ProcessSample& child : moment.job->children) {
      Worker& worker = workers[child.pid];
      const double demand = cpu_of(child) + wait_of(child);
      worker.demand.add(demand, moment.weight);
      worker.seconds += moment.sample->seconds;
      worker.share += demand * moment.weight / total;
    }
  }
  // Children that live for a batch or two stand in for each other, so they count as one.
  double brief = mean_of(moments, [](const Moment& moment) { return moment.job->brief_children_cpu; });
  Mean duty;
  host.worker_cpu = 0;
  for (const auto& [pid, worker] : workers) {
    if (worker.seconds < 0.9) {
      brief += worker.share;
    } else {
      duty.add(std::min(worker.demand.value(), 1.0), worker.share);
      host.worker_cpu += worker.share;
    }
  }
  duty.add(std::min(brief, 1.0), brief);
  host.worker_cpu += brief;
  host.worker_duty = duty.value();
  for (const Moment& moment : moments) {
    const auto at_once = std::ranges::count_if(moment.job->children, [&](const ProcessSample& child) {
      return workers[child.pid].demand.value() >= std::max(least_working_cpu / 3, host.worker_duty / 5);
    });
    host.workers = std::max(host.workers, static_cast<int>(at_once));
  }
}

double sum_over_job(const JobSample& job, double (*figure)(const ProcessSample&)) {
  double sum = figure(job.own);
  for (const ProcessSample& child : job.children) sum += figure(child);
  return sum;
}

double threads_blocked(const ProcessSample& process) {
  return static_cast<double>(std::ranges::count(process.threads, 'D', &ThreadSample::state));
}

void add_cpus(HostEvidence& host, std::span<const Moment> moments, const Trace& trace) {
  host.job_cpu = mean_of(
      moments, [](const Moment& moment) { return sum_over_job(*moment.job, cpu_of) + moment.job->brief_children_cpu; });
  host.run_queue = mean_of(moments, [](const Moment& moment) { return sum_over_job(*moment.job, wait_of); });
  host.throttled = mean_of(moments, [](const Moment& moment) { return moment.job->throttled; });
  host.host_cpus = trace.host_cpus;
  if (const auto found = trace.processes.find(moments.back().job->own.pid); found != trace.processes.end()) {
    host.quota = found->second.quota;
    host.cpus = std::fmin(found->second.cpus, host.quota);
  }
  const double idle = mean_of(moments, [](const Moment& moment) { return moment.sample->idle_cpus; });
  host.spare_cpus = std::max(std::fmin(host.cpus - host.job_cpu, idle), 0.0);
}

}  // namespace

HostEvidence host_evidence(const Trace& trace, std::size_t unit, const Stretch& stretch, bool is_weighted) {
  std::vector<Moment> moments;
  for (const Sample* sample : stretch) {
    const JobSample* job = lead_job(trace, unit, *sample);
    const double busy = sample->gpus[unit].busy() / 100;
    // Never quite 0, so that a job with no gaps has figures too.
    const double weight = sample->seconds * (is_weighted ? 1.01 - busy : 1);
    if (job != nullptr && !job->own.threads.empty() && weight > 0 && busy >= 0)
      moments.push_back({sample, job, busy, weight});
  }
  if (moments.empty() || moments.size() * 2 < stretch.size()) return {};

  HostEvidence host{.is_seen = true};
  const ProcessSample& last = moments.back().job->own;
  host.is_stopped = last.threads.front().state == 'T' || last.threads.front().state == 't';
  const auto traced = trace.processes.find(last.pid);
  host.uses_xla = traced != trace.processes.end() && traced->second.uses_xla;
  add_own_threads(host, moments, is_weighted);
  add_workers(host, moments);
  add_cpus(host, moments, trace);
  host.blocked_on_io =
      mean_of(moments, [](const Moment& moment) { return std::min(sum_over_job(*moment.job, threads_blocked), 1.0); });
  host.disk_read = mean_of(moments, [](const Moment& moment) {
    return sum_over_job(*moment.job, [](const ProcessSample& process) { return process.disk_read; });
  });
  return host;
}

}  // namespace gpuscope::bottleneck
