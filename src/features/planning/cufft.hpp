#pragma once

#include "os/library.hpp"
#include "sources/nvidia/driver/entry_point.hpp"

namespace gpuscope::cufft {

using Status = int;
using Plan = int;

inline constexpr Status SUCCESS = 0;
inline constexpr Status ALLOC_FAILED = 2;
inline constexpr Status INVALID_SIZE = 8;
inline constexpr Status NOT_IMPLEMENTED = 14;

enum Transform { R2C = 0x2a, C2R = 0x2c };

template <class... Parameters>
using Function = EntryPoint<NOT_IMPLEMENTED, Parameters...>;

struct Api {
  os::SharedLibrary library;

#define GPUSCOPE_CUFFT_FUNCTION(name, ...) Function<__VA_ARGS__> name{library.find(#name)};
#include "features/planning/cufft_functions.inc"
};

/// The newest cuFFT that a driver for this major version of CUDA runs.
[[nodiscard]] Result<Api> load(int cuda_major);

[[nodiscard]] Error error_for(Status status);

}  // namespace gpuscope::cufft
