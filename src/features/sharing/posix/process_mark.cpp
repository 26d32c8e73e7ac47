#include "features/sharing/posix/process_mark.hpp"

#include <unistd.h>

#include <csignal>
#include <limits>

#include "base/text.hpp"
#include "os/files.hpp"

// This is about real processes even on a played machine, so GPUSCOPE_SYSROOT does not apply.
namespace gpuscope::ledger {
namespace {

struct ProcessStat {
  std::string state;
  std::string threads;
  std::string started;
};

std::optional<ProcessStat> stat_of(std::int64_t pid) {
  const std::string line = os::read_attribute(formatted("/proc/{}/stat", pid)).value_or("");
  // The name before this bracket may hold anything. After it come fields 3 and on of proc_pid_stat(5).
  const auto fields = split(trim(std::string_view(line).substr(line.rfind(')') + 1)), ' ');
  if (fields.size() < 20) return std::nullopt;
  return ProcessStat{std::string(fields[0]), std::string(fields[17]), std::string(fields[19])};
}

std::string own_world() {
  const auto boot = os::read_attribute("/proc/sys/kernel/random/boot_id");
  const std::string pids = os::link_target("/proc/self/ns/pid");
  if (!boot || pids.empty() || os::link_target("/proc/self") != std::to_string(getpid())) return "";
  return *boot + pids + os::link_target("/proc/self/ns/time");
}

}  // namespace

ProcessMark ProcessMark::own() {
  const auto stat = stat_of(getpid());
  return stat ? ProcessMark{getpid(), stat->started, own_world()} : ProcessMark{getpid()};
}

ProcessMark::Fate ProcessMark::fate() const {
  if (world.empty() || world != own_world() || pid <= 0 || pid > std::numeric_limits<pid_t>::max())
    return Fate::unknown;
  const auto stat = stat_of(pid);
  if (!stat) return kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH ? Fate::ended : Fate::unknown;
  // A process whose first thread has left looks like a zombie while the others run on.
  if (stat->started != started || (stat->state == "Z" && parse_integer(stat->threads) <= 1)) return Fate::ended;
  return stat->state == "T" ? Fate::stopped : Fate::running;
}

}  // namespace gpuscope::ledger
