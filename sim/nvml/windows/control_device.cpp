// Windows cannot fork.
#include "nvml/control_device.hpp"

namespace gpuscope::sim {

bool keeps_control_device() { return true; }

void close_control_device() {}

}  // namespace gpuscope::sim
