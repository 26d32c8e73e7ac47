#include "model/usage.hpp"

#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuscope {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;

std::span<const Process> known_processes(const Gpu& gpu) {
  return gpu.processes ? std::span(*gpu.processes) : std::span<const Process>();
}

bool is_compute_work(const Process& process, bool display) {
  if (process.program.ends_with("nvidia-cuda-mps-server")) return false;  // Its clients are listed in their own right.
  // Browsers and remote desktops open a small compute context, and under Windows every window has one.
  const bool part_of_desktop = display && process.graphics && process.memory.value_or(0) < 1024 * mebibyte;
  return process.compute && !part_of_desktop;
}

// Memory that is in use and belongs to no listed process, even when nothing computes.
std::int64_t idle_allowance(const Gpu& gpu, bool display) {
  if (display) return 2048 * mebibyte;
  // Before the 510 series, the driver's own reserve counts as used.
  return (gpu.get<"memory.reserved">() ? 128 : 1024) * mebibyte;
}

bool has_failed(Reason reason) {
  return reason == Reason::driver_error || reason == Reason::timed_out || reason == Reason::gpu_lost ||
         reason == Reason::implausible;
}

/// Why neither its processes nor its memory can show that it is unused.
std::optional<Reason> reason_for_doubt(const Gpu& gpu) {
  const auto used = gpu.get<"memory.used">();
  if (!used && has_failed(used.error())) return used.error();
  const bool memory_tells = used && gpu.get<"memory.shared_with_host">() != true;
  if (memory_tells || gpu.processes) return std::nullopt;
  const Reason unlisted = gpu.processes.error();
  if (has_failed(unlisted) || unlisted == Reason::no_permission) return unlisted;
  return used || used.error() == Reason::not_supported ? std::nullopt : std::optional(used.error());
}

}  // namespace

bool drives_display(const Gpu& gpu) {
  // An X server keeps a few MiB on every GPU, even those that it does not draw on.
  return gpu.get<"display_active">() == true || std::ranges::any_of(known_processes(gpu), [](const Process& process) {
           return process.graphics && !process.compute && (!process.memory || *process.memory > 32 * mebibyte);
         });
}

std::vector<const Process*> compute_processes(const Gpu& gpu) {
  const bool display = drives_display(gpu);
  std::vector<const Process*> jobs;
  for (const Process& process : known_processes(gpu)) {
    if (is_compute_work(process, display)) jobs.push_back(&process);
  }
  return jobs;
}

std::optional<Usage> usage_of(const Gpu& gpu) {
  if (const auto jobs = compute_processes(gpu); !jobs.empty()) {
    return Usage{formatted("used by {}{}", who(jobs[0]->user, jobs[0]->program, jobs[0]->pid),
                           jobs.size() > 1 ? formatted(" and {} more", jobs.size() - 1) : "")};
  }
  const bool display = drives_display(gpu);
  std::int64_t unexplained = gpu.get<"memory.used">().value_or(0);
  for (const Process& listed : known_processes(gpu)) unexplained -= listed.memory.value_or(0);
  if (unexplained > idle_allowance(gpu, display) && gpu.get<"memory.shared_with_host">() != true) {
    return Usage{formatted("an unseen process holds {}", human_size(static_cast<double>(unexplained)))};
  }
  if (const auto percent = gpu.get<"utilization.gpu">().value_or(0); percent >= (display ? 60 : 10)) {
    return Usage{.evidence = formatted("under {} % utilization", percent), .load_alone = true};
  }
  if (const auto reason = reason_for_doubt(gpu)) {
    return Usage{.evidence = formatted("cannot tell whether it is in use ({})", to_string(*reason)), .in_doubt = true};
  }
  return std::nullopt;
}

std::string message_beside_gpu(const Finding& finding) {
  return finding.said_of_gpu.empty() ? finding.message : "it " + finding.said_of_gpu;
}

std::string health_reason(const Machine& machine, const Gpu& gpu) {
  const std::string ids = gpu.get<"health.findings">().value_or("");
  const auto counted_ids = split(ids, ',');
  const auto found = std::ranges::find_if(machine.findings, [&](const Finding& finding) {
    const bool concerns_it = !finding.gpu || gpu.get<"index">() == *finding.gpu;
    return concerns_it && contains(counted_ids, finding.id);
  });
  if (found != machine.findings.end()) {
    return formatted("{}: {}", found->id, message_beside_gpu(*found));
  }
  return formatted("its health is {}{}", gpu.get<"health">().value_or("unknown"),
                   ids.empty() ? "" : formatted(" ({})", ids));
}

std::vector<const Holder*> holders_of(const Gpu& gpu, const Reading<std::vector<Holder>>& holders) {
  const auto uuid = gpu.get<"uuid">();
  if (!uuid || !holders) return {};
  std::vector<const Holder*> found;
  for (const Holder& holder : *holders) {
    if (contains(holder.uuids, *uuid)) found.push_back(&holder);
  }
  return found;
}

std::string who(const std::string& user, const std::string& program, std::int64_t pid) {
  const std::string name(file_name(program));
  const std::string process = name.empty() ? formatted("pid {}", pid) : formatted("{}, pid {}", name, pid);
  return printable(user.empty() ? process : formatted("{} ({})", user, process));
}

std::string workload_text(const Workload& workload) {
  const auto text = [](const Reading<std::string>& name) { return printable(name.value_or("")); };
  if (!text(workload.job).empty()) return "job " + text(workload.job);
  if (!text(workload.pod).empty()) return formatted("{}/{}", text(workload.pod_namespace), text(workload.pod));
  if (!text(workload.pod_uid).empty()) return "pod " + printable(workload.pod_uid->substr(0, 8));
  if (!workload.job) return workload.pod_uid ? "job ?" : "?";
  return text(workload.container).empty() ? "" : "container " + text(workload.container);
}

std::string owner_text(const Owner& owner) {
  std::string workload = workload_text(owner.workload);
  const bool is_pod = !owner.workload.pod_uid.value_or("").empty() || !owner.workload.pod.value_or("").empty();
  if (workload == "?") workload.clear();
  if (owner.user.empty() || is_pod) return workload;
  return workload.empty() ? printable(owner.user) : formatted("{} ({})", printable(owner.user), workload);
}

std::string amount_text(const Holder& holder) {
  const std::string gpus = counted(static_cast<std::size_t>(std::max<std::int64_t>(holder.count, 0)), "GPU");
  return holder.memory ? formatted("{} of {}", human_size(static_cast<double>(*holder.memory)), gpus) : gpus;
}

bool runs_a_job(const Gpu& gpu) {
  const auto usage = usage_of(gpu);
  return usage && !usage->load_alone;
}

}  // namespace gpuscope
