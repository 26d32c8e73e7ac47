#include "os/host.hpp"

#include <pwd.h>
#include <unistd.h>

#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace gpuscope::os {
namespace {

// The driver may give the host's pids. In a container, one is believed only if that process does hold a GPU.
bool pid_is_ours(const std::string& folder) {
  if (sees_host_pids()) return true;
  return std::ranges::any_of(list_folder(folder + "/fd"), [&](const std::string& descriptor) {
    return link_target(folder + "/fd/" + descriptor).starts_with("/dev/nvidia");
  });
}

}  // namespace

std::string sysroot() { return environment("GPUSCOPE_SYSROOT").value_or(""); }

bool sees_host_pids() {
  constexpr std::string_view host_namespace = "pid:[4026531836]";  // PROC_PID_INIT_INO
  return link_target(sysroot() + "/proc/self/ns/pid") == host_namespace;
}

std::string host_name() {
  if (const auto root = sysroot(); !root.empty()) {
    if (auto name = read_attribute(root + "/proc/sys/kernel/hostname")) return *name;
  }
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name;
}

std::string executable_path() { return link_target("/proc/self/exe"); }

std::string user_name(std::int64_t uid) {
  passwd entry{};
  passwd* found = nullptr;
  char strings[4096];
  std::FILE* users = sysroot().empty() ? nullptr : std::fopen((sysroot() + "/etc/passwd").c_str(), "re");
  if (users != nullptr) {
    while (fgetpwent_r(users, &entry, strings, sizeof strings, &found) == 0 && found->pw_uid != uid) continue;
    std::fclose(users);
  }
  if (found == nullptr) getpwuid_r(static_cast<uid_t>(uid), &entry, strings, sizeof strings, &found);
  return found != nullptr ? found->pw_name : std::to_string(uid);
}

void identify(Process& process) {
  const std::string folder = formatted("{}/proc/{}", sysroot(), process.pid);
  if (!pid_is_ours(folder)) return;

  const std::string status = read_attribute(folder + "/status").value_or("");
  for (const auto line : split(status, '\n')) {
    const auto uid = line.starts_with("Uid:\t") ? parse_integer(split(line, '\t')[1]) : std::nullopt;
    if (uid) process.user = user_name(*uid);
  }

  constexpr std::size_t longest_command = 4096;
  std::string command = read_attribute(folder + "/cmdline").value_or("").substr(0, longest_command);
  command.erase(command.find_last_not_of('\0') + 1);
  // A program that sets its own title runs its arguments into one string with its name.
  const bool one_string = command.find('\0') == std::string::npos;
  process.program = command.substr(0, command.find(one_string ? ' ' : '\0'));
  std::ranges::replace(command, '\0', ' ');
  process.command = std::move(command);
}

}  // namespace gpuscope::os
