#pragma once

#include <atomic>

#include "common/play.hpp"
#include "sources/nvidia/driver/nvml.hpp"

namespace gpuscope::sim {

using namespace nvml;

/// Calls of nvmlInit less those of nvmlShutdown. As with the real driver, a forked child starts from none.
[[nodiscard]] std::atomic<int>& nvml_users();

/// A handle is no pointer: it packs the positions of the GPU and of the MIG instance, so that it outlives a Play.
[[nodiscard]] Device handle_of(std::size_t gpu, std::optional<std::size_t> instance = {});
[[nodiscard]] Status status_for(Reason reason);
[[nodiscard]] Status copy_text(std::string_view text, char* buffer, unsigned size);

/// The start of every NVML call. Unless `status` is SUCCESS, the call returns it.
struct NvmlCall {
  explicit NvmlCall(std::string_view function, std::optional<Device> device = {});

  [[nodiscard]] bool suffers(std::string_view fault) const { return play->faults.has(fault, index); }

  std::shared_ptr<const Play> play = sim::play();
  std::optional<std::size_t> index;
  const Gpu* gpu = nullptr;    ///< The GPU or instance of the handle; the first GPU if the call takes none
  const Gpu* whole = nullptr;  ///< The GPU of the handle
  Status status = SUCCESS;
};

/// Runs the body with the call, if the call is admitted and none of the pointers is null.
template <class Body, class... Pointers>
Status serve(std::string_view function, std::optional<Device> device, Body body, Pointers... outputs) {
  const NvmlCall call(function, device);
  if (call.status != SUCCESS) return call.status;
  return ((outputs == nullptr) || ...) ? ERROR_INVALID_ARGUMENT : body(call);
}

/// Stores a result and succeeds.
template <class T, class U>
Status give(T* output, const U& value) {
  *output = static_cast<T>(value);
  return SUCCESS;
}

}  // namespace gpuscope::sim
