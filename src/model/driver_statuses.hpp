#pragma once

// The numbers with which NVML and CUDA fail. Snapshots record them, and the health checks explain them.

namespace gpuscope::nvml {
using Status = int;
#define GPUSCOPE_NVML_STATUS(name, value) inline constexpr Status name = value;
#include "model/nvml_statuses.inc"
}  // namespace gpuscope::nvml

namespace gpuscope::cuda {
using Status = int;
#define GPUSCOPE_CUDA_STATUS(name, value, meaning) inline constexpr Status name = value;
#include "model/cuda_statuses.inc"

/// When cuInit itself gives ERROR_NOT_INITIALIZED.
inline constexpr const char* forked_cause = "this process was forked from one that had started CUDA";
inline constexpr const char* forked_cure =
    "start it as a new program, as with Python's 'spawn' start method, or fork first";
}  // namespace gpuscope::cuda
