#pragma once

#include <gpuscope/gpu.hpp>

#include "sources/nvidia/driver/cuda.hpp"

// Work that needs a CUDA context. It gives back what it took, however it ends.
namespace gpuscope::cuda {

inline constexpr std::string_view context_cost_warning = "the GPU is in use, and a context would take 530 MiB of it";

template <class Action>
struct OnExit {
  Action action;
  ~OnExit() { action(); }
};
template <class Action>
OnExit(Action) -> OnExit<Action>;

/// Throws the Error that ends the work, unless the status is SUCCESS.
void require_success(const Api& api, Status status, std::string_view attempt);

/// Throws an Error if CUDA does not show it.
[[nodiscard]] Device device_of(const Api& api, const Gpu& gpu);

/// Does the work in a worker, with the GPU's primary context current. The work must own what it touches.
[[nodiscard]] Result<Json> run_in_context(const Gpu& gpu, const std::function<Json(const Api&)>& work,
                                          std::chrono::nanoseconds timeout);

}  // namespace gpuscope::cuda
