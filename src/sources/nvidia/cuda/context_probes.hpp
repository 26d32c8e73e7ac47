#pragma once

#include <chrono>
#include <gpuscope/gpu.hpp>
#include <gpuscope/plan.hpp>

// The two questions that need a CUDA context. Each gives back what it took, however it ends.
namespace gpuscope {

inline constexpr std::string_view context_cost_warning = "the GPU is in use, and a context would take 530 MiB of it";

[[nodiscard]] Result<void> probe_launch(const Gpu& gpu, std::chrono::nanoseconds timeout);
[[nodiscard]] Result<FftWork> probe_fft(const Gpu& gpu, const FftGeometry& geometry, std::chrono::nanoseconds timeout);

}  // namespace gpuscope
