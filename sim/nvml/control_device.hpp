#pragma once

// The real NVML keeps /dev/nvidiactl open, and remembers its descriptor across a fork. A device stands in for it.
namespace gpuscope::sim {

/// Opens it if need be. False if it was open, and the process has closed it behind the library's back.
[[nodiscard]] bool keeps_control_device();
void close_control_device();

}  // namespace gpuscope::sim
