#include "os/host.hpp"

#include <pwd.h>
#include <unistd.h>

#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"

namespace gpuscope::os {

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

}  // namespace gpuscope::os
