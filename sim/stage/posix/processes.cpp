#include "stage/posix/processes.hpp"

#include <unistd.h>

#include <map>

#include "base/json.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "stage/posix/put.hpp"

namespace gpuscope::stage {
namespace {

/// One name in a path, whatever the recording holds.
std::string as_file_name(const Reading<std::string>& name) {
  constexpr std::size_t longest = 60;
  std::string text = printable(name.value_or("").substr(0, longest));
  std::ranges::replace(text, '/', '-');
  std::ranges::replace(text, '_', '-');
  return text.starts_with('.') ? '-' + text : text;
}

std::string made_up_hex(const std::string& seed, std::size_t digits) {
  std::string text;
  while (text.size() < digits) text += formatted("{:016x}", std::hash<std::string>()(seed + text));
  return text.substr(0, digits);
}

std::string played_pod_uid(const Workload& workload) {
  constexpr std::size_t uid_size = 36;
  std::string uid = as_file_name(workload.pod_uid);
  if (uid.size() == uid_size || as_file_name(workload.pod).empty()) return uid;
  return made_up_hex(formatted("{}/{}", as_file_name(workload.pod_namespace), as_file_name(workload.pod)), 32);
}

class ProcessFiles {
 public:
  ProcessFiles(std::filesystem::path root, bool foreign) : root_(std::move(root)), foreign_(foreign) {}

  void add(const Process& process) {
    const auto folder = root_ / "proc" / std::to_string(process.pid);
    const std::string arguments = process.command.substr(std::min(process.command.size(), process.program.size() + 1));
    put(folder / "cmdline", foreign_ ? "bystander" : process.program + '\0' + arguments + '\0');
    put(folder / "cgroup", formatted("0::{}\n", cgroup_of(process.workload)));
    std::string status;
    if (!process.user.empty()) status += formatted("Uid:\t{0}\t{0}\t{0}\t{0}\n", uid_of(process.user));
    if (process.host_memory) status += formatted("VmRSS:\t{:8} kB\n", *process.host_memory / 1024);
    put(folder / "status", status);
    if (process.cpu_time) put(folder / "stat", stat_line(process));
  }

  void add_allocation(const std::string& uuid, const Owner& owner) {
    if (const std::string job = as_file_name(owner.workload.job); !job.empty()) {
      jobs_[as_file_name(uuid)] += owner.user.empty() ? job + '\n' : formatted("{} {}\n", job, uid_of(owner.user));
    } else if (const std::string uid = add_pod(owner.workload); !uid.empty()) {
      pod_devices_.emplace_back(Json::Object{{"PodUID", uid},
                                             {"ContainerName", as_file_name(owner.workload.container)},
                                             {"ResourceName", "nvidia.com/gpu"},
                                             {"DeviceIDs", Json::Object{{"0", Json::Array{uuid}}}}});
    }
  }

  void finish() const {
    std::string users;
    for (const auto& [name, uid] : uids_) users += formatted("{}:x:{}:100::/:/bin/sh\n", printable(name), uid);
    put(root_ / "etc/passwd", users);
    put(root_ / "proc/stat", formatted("btime {}\n", booted.time_since_epoch().count()));
    for (const auto& [uuid, lines] : jobs_) put(root_ / "run/gpustat" / uuid, lines);
    if (pod_devices_.empty()) return;
    put(root_ / "var/lib/kubelet/device-plugins/kubelet_internal_checkpoint",
        Json(Json::Object{{"Data", Json::Object{{"PodDeviceEntries", pod_devices_}}}}).dump());
  }

 private:
  /// Before any recorded process can have started.
  static constexpr std::chrono::sys_seconds booted{std::chrono::seconds(1'000'000'000)};

  std::size_t uid_of(const std::string& user) { return uids_.emplace(user, 1000 + uids_.size()).first->second; }

  static std::string stat_line(const Process& process) {
    const std::int64_t ticks_per_second = sysconf(_SC_CLK_TCK);
    const auto started = parse_timestamp(process.started_at).value_or(booted) - booted;
    return formatted("{} (played) S 1 0 0 0 -1 0 0 0 0 0 {:.0f} 0 0 0 20 0 1 0 {} 0 0\n", process.pid,
                     *process.cpu_time * static_cast<double>(ticks_per_second), started.count() * ticks_per_second);
  }

  /// Makes its log folders, and gives its UID; empty if the workload is no pod.
  std::string add_pod(const Workload& workload) const {
    std::string uid = played_pod_uid(workload);
    if (as_file_name(workload.pod).empty()) return uid;
    const auto folder = formatted("{}_{}_{}", as_file_name(workload.pod_namespace), as_file_name(workload.pod), uid);
    std::filesystem::create_directories(root_ / "var/log/pods" / folder / as_file_name(workload.container));
    return uid;
  }

  std::string cgroup_of(const Workload& workload) const {
    constexpr std::size_t id_digits = 64;
    const std::string job = as_file_name(workload.job);
    const std::string container = as_file_name(workload.container);
    std::string path = job.empty() ? "" : formatted("/system.slice/slurmstepd.scope/job_{}/step_0/user/task_0", job);
    if (std::string uid = add_pod(workload); !uid.empty()) {
      const std::string id = made_up_hex(uid + container, id_digits);
      const auto link =
          formatted("{}_{}_{}-{}.log", as_file_name(workload.pod), as_file_name(workload.pod_namespace), container, id);
      put(root_ / "var/log/containers" / link, "");
      std::ranges::replace(uid, '-', '_');
      path += formatted("/kubepods.slice/kubepods-pod{}.slice/cri-containerd-{}.scope", uid, id);
    } else if (!container.empty()) {
      path += formatted("/system.slice/docker-{}{}.scope", container,
                        made_up_hex(container, id_digits - std::min(id_digits, container.size())));
    }
    return path.empty() ? "/user.slice/session-1.scope" : path;
  }

  std::filesystem::path root_;
  bool foreign_;  ///< The driver's pids are another namespace's
  std::map<std::string, std::size_t> uids_;
  std::map<std::string, std::string> jobs_;
  Json::Array pod_devices_;
};

void write_host_load(const std::filesystem::path& root, const HostLoad& load) {
  if (load.load_average) put(root / "proc/loadavg", formatted("{0:.2f} {0:.2f} {0:.2f} 1/1 1\n", *load.load_average));
  if (load.cpus && *load.cpus > 0 && !std::filesystem::exists(root / "sys/devices/system/cpu/cpu0")) {
    put(root / "sys/devices/system/cpu/online", formatted("0-{}\n", *load.cpus - 1));
  }
  if (load.memory_total && load.memory_used) {
    put(root / "proc/meminfo", formatted("MemTotal: {} kB\nMemAvailable: {} kB\n", *load.memory_total / 1024,
                                         (*load.memory_total - *load.memory_used) / 1024));
  }
}

}  // namespace

void write_processes(const std::filesystem::path& root, const Machine& machine, const Faults& faults) {
  const bool foreign = faults.has("container");
  put_link(root / "proc/self/ns/pid", foreign ? "pid:[4026532201]" : "pid:[4026531836]");
  ProcessFiles files(root, foreign);
  for (const Gpu& board : machine.gpus) {
    if (board.processes && !faults.has("process-gone")) {
      for (const Process& process : *board.processes) files.add(process);
    }
    for (const Gpu& gpu : board.instances.empty() ? std::span(&board, 1) : std::span(board.instances)) {
      const auto uuid = gpu.get<"uuid">();
      for (const Owner& owner : gpu.owners.value_or(std::vector<Owner>())) {
        if (owner.allocated && uuid && !uuid->empty()) files.add_allocation(*uuid, owner);
      }
    }
  }
  files.finish();
  if (machine.host_load) write_host_load(root, *machine.host_load);
}

}  // namespace gpuscope::stage
