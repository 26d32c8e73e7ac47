// The played devices' clocks, and the events that read them.
#include "cuda/work.hpp"

#include <thread>

#include "os/fork.hpp"

namespace gpuscope::cuda {

struct OpaqueEvent {
  double seconds = 0;
};

}  // namespace gpuscope::cuda

namespace gpuscope::sim {

Work& work() { return os::process_wide<Work>(); }

Allocation* Work::find(Address address) {
  const auto found = allocations.find(address);
  return found == allocations.end() ? nullptr : &found->second;
}

bool WorkCall::has_fault(std::string_view name) const { return call.play->faults.has(name, call.position); }

void WorkCall::spend(double seconds) const { work.seconds[device] += seconds; }

STAND_IN Status cuEventCreate(Event* event, unsigned /*flags*/) {
  return serve(__func__, current_device(), [&](const CudaCall&) { return give(event, new OpaqueEvent); }, event);
}

STAND_IN Status cuEventDestroy_v2(Event event) {
  delete event;
  return SUCCESS;
}

STAND_IN Status cuEventRecord(Event event, Stream /*stream*/) {
  return serve_work(
      __func__, [&](const WorkCall& call) { return give(&event->seconds, call.work.seconds[call.device]); }, event);
}

STAND_IN Status cuEventSynchronize(Event event) {
  return serve_work(__func__, [](const WorkCall&) { return SUCCESS; }, event);
}

// Played time passes at once, but for a launch as long as the sustained test's, which would otherwise spin.
STAND_IN Status cuEventElapsedTime(float* milliseconds, Event start, Event end) {
  const Status status = serve_work(
      __func__, [&](const WorkCall&) { return give(milliseconds, 1e3 * (end->seconds - start->seconds)); },
      milliseconds, start, end);
  if (status == SUCCESS && *milliseconds > 70) std::this_thread::sleep_for(std::chrono::milliseconds(70));
  return status;
}

}  // namespace gpuscope::sim
