#include "sources/nvidia/kernel/access.hpp"

#include "os/host.hpp"

namespace gpuscope::kernel {

DeviceNode look_at_node(const std::string& path) { return {path}; }

std::optional<std::string> kernel_log() { return std::nullopt; }

bool in_container() { return !os::sees_host_pids(); }

}  // namespace gpuscope::kernel
