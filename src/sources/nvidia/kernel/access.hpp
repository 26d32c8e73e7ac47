#pragma once

#include "model/installation.hpp"

// What only Linux tells. Paths are below the sysroot.
namespace gpuscope::kernel {

/// It is not opened.
[[nodiscard]] DeviceNode look_at_node(const std::string& path);
/// The records of /dev/kmsg, or nothing if this process may not read them.
[[nodiscard]] std::optional<std::string> kernel_log();
[[nodiscard]] bool in_container();

}  // namespace gpuscope::kernel
