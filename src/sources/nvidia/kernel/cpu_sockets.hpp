#pragma once

#include <vector>

namespace gpuscope::kernel {

struct CpuSocket {
  std::vector<int> cpus;  ///< As the kernel numbers them, one for each hardware thread
  int cores = 0;
};

/// In the order of their first CPUs, which is hwloc's and so Slurm's. None if sysfs does not say.
[[nodiscard]] std::vector<CpuSocket> cpu_sockets();

}  // namespace gpuscope::kernel
