#pragma once

#include <gpuscope/version.hpp>

namespace gpuscope {

/// The first CUDA whose driver compiles this version of PTX.
[[nodiscard]] Version cuda_for_ptx(const Version& isa);

/// The oldest CUDA whose driver runs machine code from this toolkit. From 11.0 on, any of the same major does.
[[nodiscard]] Version cuda_for_toolkit(const Version& toolkit);

/// "driver 570.26 or newer (CUDA 12.8)"
[[nodiscard]] std::string driver_for_cuda(const Version& cuda);

}  // namespace gpuscope
