#include "features/card_test/host.hpp"

#include <sched.h>
#include <sys/mman.h>

#include <cstdlib>

namespace gpuscope::card_test {

std::shared_ptr<std::atomic<int>> make_shared_counter() {
  using Counter = std::atomic<int>;
  void* page = mmap(nullptr, sizeof(Counter), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return nullptr;
  return {new (page) Counter(0), [](Counter* counter) { munmap(counter, sizeof(Counter)); }};
}

bool bind_thread_to(const std::vector<int>& cpus) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return true;
  cpu_set_t near;
  CPU_ZERO(&near);
  for (const int cpu : cpus) {
    if (cpu < CPU_SETSIZE && CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &near);
  }
  if (CPU_COUNT(&near) == 0) return false;
  sched_setaffinity(0, sizeof near, &near);
  return true;
}

void set_visible_devices(const char* uuids) { setenv("CUDA_VISIBLE_DEVICES", uuids, 1); }

}  // namespace gpuscope::card_test
