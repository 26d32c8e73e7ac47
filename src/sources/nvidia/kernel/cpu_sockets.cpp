#include "sources/nvidia/kernel/cpu_sockets.hpp"

#include <set>

#include "base/text.hpp"
#include "base/units.hpp"
#include "os/files.hpp"
#include "os/host.hpp"

namespace gpuscope::kernel {
namespace {

std::vector<int> cpu_list(std::string_view file) {
  return parse_range_list(
      os::read_attribute(formatted("{}/sys/devices/system/cpu/{}", os::sysroot(), file)).value_or(""));
}

}  // namespace

std::vector<CpuSocket> cpu_sockets() {
  std::vector<CpuSocket> sockets;
  std::set<int> counted;
  for (const int first : cpu_list("online")) {
    if (counted.contains(first)) continue;
    // Despite its name, this file lists the whole package.
    CpuSocket& socket =
        sockets.emplace_back(CpuSocket{cpu_list(formatted("cpu{}/topology/core_siblings_list", first))});
    if (socket.cpus.empty()) return {};
    for (const int cpu : socket.cpus) {
      if (counted.contains(cpu)) continue;
      const auto threads = cpu_list(formatted("cpu{}/topology/thread_siblings_list", cpu));
      if (threads.empty()) return {};
      counted.insert(threads.begin(), threads.end());
      ++socket.cores;
    }
  }
  return sockets;
}

}  // namespace gpuscope::kernel
