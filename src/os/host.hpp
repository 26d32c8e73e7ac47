#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace gpuscope::os {

/// What stands before /proc, /sys and /dev: GPUSCOPE_SYSROOT, or nothing.
[[nodiscard]] std::string sysroot();
/// False in most containers.
[[nodiscard]] bool sees_host_pids();
[[nodiscard]] std::string host_name();
[[nodiscard]] std::string executable_path();
/// Only on Windows, which has no /proc. Empty if it cannot be found out.
[[nodiscard]] std::string executable_of(std::int64_t pid);
/// The name, or else the number.
[[nodiscard]] std::string user_name(std::int64_t uid);

/// Asks once for each user, since the answer may come over the network.
class UserNames {
 public:
  [[nodiscard]] const std::string& name_of(std::int64_t uid) {
    const auto [known, is_new] = names_.try_emplace(uid);
    if (is_new) known->second = user_name(uid);
    return known->second;
  }

 private:
  std::map<std::int64_t, std::string> names_;
};

}  // namespace gpuscope::os
