#pragma once

#include <gpuscope/export.h>

#include <gpuscope/version.hpp>
#include <span>
#include <string_view>

namespace gpuscope {

/// What every GPU of one compute capability has in common.
struct Architecture {
  Capability capability;
  std::string_view family;
  int cores_per_sm;  ///< FP32 lanes; 0 where NVIDIA has not published the figure
  int threads_per_sm;
  int blocks_per_sm;
  int registers_per_sm;
  int shared_kib_per_sm;
  int shared_kib_per_block;      ///< With opt-in, from 7.0 on
  std::string_view first_cuda;   ///< The first toolkit that compiles for it
  std::string_view last_cuda{};  ///< The last one; empty if it has not been dropped
};

[[nodiscard]] GPUSCOPE_API std::span<const Architecture> architectures();

/// Null for a capability that is newer than this release.
[[nodiscard]] GPUSCOPE_API const Architecture* find_architecture(Capability capability);

/// Whether GPUs of this capability are part of a system on a chip, and share its memory: Jetson and GB10.
[[nodiscard]] GPUSCOPE_API bool is_integrated(Capability capability);

}  // namespace gpuscope
