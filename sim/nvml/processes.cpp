#include <cstring>

#include "nvml/call.hpp"

namespace gpuscope::sim {
namespace {

/// What one release of the 535 series wrote under the third version's name.
struct LongProcessInfo : ProcessInfo2 {
  u64 usedGpuCcProtectedMemory;
};

/// NVML's way with lists: say how long it is, and fill it in if there is room.
template <class Item>
Status give_list(const std::vector<Item>& items, unsigned* count, void* buffer) {
  const unsigned room = std::exchange(*count, items.size());
  if (items.empty()) return SUCCESS;
  if (room < items.size() || buffer == nullptr) return ERROR_INSUFFICIENT_SIZE;
  std::memcpy(buffer, items.data(), items.size() * sizeof(Item));
  return SUCCESS;
}

template <class Info>
Status give_processes(const NvmlCall& call, bool Process::* kind, unsigned* count, void* buffer) {
  if (!call.gpu->processes) return status_for(call.gpu->processes.error());
  static std::atomic<bool> has_grown = false;
  if (call.suffers("growing-list") && !has_grown.exchange(true)) {
    *count += 1;
    return ERROR_INSUFFICIENT_SIZE;
  }
  std::vector<Info> infos;
  for (const Process& process : *call.gpu->processes) {
    if (kind == nullptr || !(process.*kind)) continue;
    Info& info = infos.emplace_back();
    info.pid = static_cast<unsigned>(process.pid);
    info.usedGpuMemory = call.suffers("all-ones") ? -1 : process.memory.value_or(-1);
    if constexpr (requires { info.gpuInstanceId; }) {
      info.gpuInstanceId = static_cast<unsigned>(process.gpu_instance.value_or(-1));
      info.computeInstanceId = static_cast<unsigned>(process.compute_instance.value_or(-1));
    }
  }
  return give_list(infos, count, buffer);
}

template <class Info>
Status serve_processes(std::string_view function, Device device, bool Process::* kind, unsigned* count, Info* infos) {
  return serve(
      function, device,
      [&](const NvmlCall& call) {
        const bool overruns = function.ends_with("_v3") && call.suffers("long-records");
        return overruns ? give_processes<LongProcessInfo>(call, kind, count, infos)
                        : give_processes<Info>(call, kind, count, infos);
      },
      count);
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUSCOPE_PROCESS_LIST(name, Info, kind)                       \
  STAND_IN Status name(Device device, unsigned* count, Info* infos) { \
    return serve_processes(#name, device, kind, count, infos);        \
  }
#define GPUSCOPE_PROCESS_LISTS(name, kind)             \
  GPUSCOPE_PROCESS_LIST(name, ProcessInfo1, kind)      \
  GPUSCOPE_PROCESS_LIST(name##_v2, ProcessInfo2, kind) \
  GPUSCOPE_PROCESS_LIST(name##_v3, ProcessInfo2, kind)
// NOLINTEND(bugprone-macro-parentheses)

GPUSCOPE_PROCESS_LISTS(nvmlDeviceGetComputeRunningProcesses, &Process::compute)
GPUSCOPE_PROCESS_LISTS(nvmlDeviceGetGraphicsRunningProcesses, &Process::graphics)
GPUSCOPE_PROCESS_LISTS(nvmlDeviceGetMPSComputeRunningProcesses, nullptr)

STAND_IN Status nvmlDeviceGetProcessUtilization(Device device, ProcessSample* buffer, unsigned* count, u64 since) {
  return serve(
      __func__, device,
      [&](const NvmlCall& call) {
        if (!call.gpu->get<"utilization.gpu">()) return ERROR_NOT_SUPPORTED;
        std::vector<ProcessSample> samples;
        for (const Process& process : call.gpu->processes.value_or(std::vector<Process>())) {
          if (process.load)
            samples.push_back({static_cast<unsigned>(process.pid), since + 1, static_cast<unsigned>(*process.load)});
        }
        return samples.empty() ? ERROR_NOT_FOUND : give_list(samples, count, buffer);
      },
      count);
}

}  // namespace gpuscope::sim
