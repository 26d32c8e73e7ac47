#include "nvml/call.hpp"

#include <cstring>

#include "model/names.hpp"
#include "os/fork.hpp"

namespace gpuscope::sim {
namespace {

constexpr std::uintptr_t slots_per_gpu = 0x1000;

}  // namespace

std::atomic<int>& nvml_users() {
  struct Users {
    std::atomic<int> count = 0;
  };
  return os::process_wide<Users>().count;
}

Device handle_of(std::size_t gpu, std::optional<std::size_t> instance) {
  return reinterpret_cast<Device>((gpu + 1) * slots_per_gpu + (instance ? *instance + 1 : 0));
}

Status status_for(Reason reason) {
  switch (reason) {
    case Reason::no_permission: return ERROR_NO_PERMISSION;
    case Reason::gpu_lost: return ERROR_GPU_IS_LOST;
    case Reason::timed_out: return ERROR_TIMEOUT;
    case Reason::driver_too_old: return ERROR_FUNCTION_NOT_FOUND;
    case Reason::driver_error: return ERROR_UNKNOWN;
    default: return ERROR_NOT_SUPPORTED;
  }
}

Status copy_text(std::string_view text, char* buffer, unsigned size) {
  if (text.size() >= size) return ERROR_INSUFFICIENT_SIZE;
  buffer[text.copy(buffer, text.size())] = '\0';
  return SUCCESS;
}

NvmlCall::NvmlCall(std::string_view function, std::optional<Device> device) {
  if (!play || nvml_users() == 0) {
    status = ERROR_UNINITIALIZED;
    return;
  }
  const auto& gpus = play->machine.gpus;
  static const Gpu none;
  gpu = whole = gpus.empty() ? &none : &gpus.front();
  if (device) {
    const auto number = reinterpret_cast<std::uintptr_t>(*device);
    const std::size_t part = number % slots_per_gpu;
    index = number / slots_per_gpu - 1;
    if (*index >= gpus.size() || part > gpus[*index].instances.size()) {
      status = ERROR_INVALID_ARGUMENT;
      return;
    }
    whole = &gpus[*index];
    gpu = part == 0 ? whole : &whole->instances[part - 1];
  }
  if (play->lacks(function)) {
    status = ERROR_FUNCTION_NOT_FOUND;
  } else if (play->faults.has("deprecated", index, function)) {
    status = ERROR_DEPRECATED;
  } else if (function == "nvmlSystemGetCudaDriverVersion_v2" && suffers("no-libcuda")) {
    status = ERROR_LIBRARY_NOT_FOUND;
  } else if (device && suffers("power-cables")) {
    status = ERROR_INSUFFICIENT_POWER;
  } else if (!play->admit(function, index) || (device && suffers("gpu-unknown-error"))) {
    status = ERROR_UNKNOWN;
  } else if (device && !whole->answers()) {
    status = status_for(*reason_for_state(*whole));
  }
}

}  // namespace gpuscope::sim
