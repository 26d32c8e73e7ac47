#include "nvml/control_device.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>

namespace gpuscope::sim {
namespace {

constexpr const char* control_device = "/dev/zero";
std::atomic<int> control_descriptor = -1;

}  // namespace

bool keeps_control_device() {
  if (control_descriptor < 0) control_descriptor = ::open(control_device, O_RDONLY | O_CLOEXEC);
  struct stat held = {};
  struct stat wanted = {};
  return fstat(control_descriptor, &held) == 0 && stat(control_device, &wanted) == 0 && held.st_rdev == wanted.st_rdev;
}

void close_control_device() { close(control_descriptor.exchange(-1)); }

}  // namespace gpuscope::sim
