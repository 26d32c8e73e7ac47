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

}  // namespace

bool drives_display(const Gpu& gpu) {
  // An X server keeps a few MiB on every GPU, even those that it does not draw on.
  return gpu.get<"display_active">() == true || std::ranges::any_of(known_processes(gpu), [](const Process& process) {
           return process.graphics && !process.compute && (!process.memory || *process.memory > 32 * mebibyte);
         });
}

std::optional<Usage> usage_of(const Gpu& gpu) {
  const bool display = drives_display(gpu);
  std::int64_t unexplained = gpu.get<"memory.used">().value_or(0);
  std::vector<const Process*> jobs;
  for (const Process& process : known_processes(gpu)) {
    if (is_compute_work(process, display)) jobs.push_back(&process);
    unexplained -= process.memory.value_or(0);
  }
  if (!jobs.empty()) {
    return Usage{formatted("used by {}{}", who(jobs[0]->user, jobs[0]->program, jobs[0]->pid),
                           jobs.size() > 1 ? formatted(" and {} more", jobs.size() - 1) : "")};
  }
  if (unexplained > idle_allowance(gpu, display) && gpu.get<"memory.shared_with_host">() != true) {
    return Usage{formatted("an unseen process holds {}", human_size(static_cast<double>(unexplained)))};
  }
  if (const auto load = gpu.get<"utilization.gpu">().value_or(0); load >= (display ? 60 : 10)) {
    return Usage{formatted("under {} % load", load), true};
  }
  if (const auto used = gpu.get<"memory.used">(); !used && !gpu.processes && used.error() != Reason::not_supported) {
    return Usage{formatted("cannot tell whether it is in use ({})", to_string(used.error()))};
  }
  return std::nullopt;
}

std::string who(const std::string& user, const std::string& program, std::int64_t pid) {
  const std::string name(file_name(program));
  const std::string process = name.empty() ? formatted("pid {}", pid) : formatted("{}, pid {}", name, pid);
  return printable(user.empty() ? process : formatted("{} ({})", user, process));
}

}  // namespace gpuscope
