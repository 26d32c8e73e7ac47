#pragma once

#include <gpuscope/reading.hpp>
#include <memory>

#include "os/library.hpp"
#include "sources/nvidia/driver/entry_point.hpp"
#include "sources/nvidia/driver/nvml_types.hpp"

namespace gpuscope::nvml {

template <class... Parameters>
using Function = EntryPoint<ERROR_FUNCTION_NOT_FOUND, Parameters...>;

struct Api {
  os::SharedLibrary library;

#define GPUSCOPE_NVML_FUNCTION(name, ...) Function<__VA_ARGS__> name{library.find(#name)};
#define GPUSCOPE_NVML_GETTER GPUSCOPE_NVML_FUNCTION
#include "sources/nvidia/driver/nvml_functions.inc"
};

/// Loads and initialises NVML. It is shut down when its last owner lets go.
[[nodiscard]] Result<std::shared_ptr<const Api>> open();

/// Such as NVML_ERROR_GPU_IS_LOST.
[[nodiscard]] std::string status_name(Status status);
[[nodiscard]] Reason reason_for(Status status);
[[nodiscard]] Error error_for(const Api& api, Status status, std::string_view attempt);

}  // namespace gpuscope::nvml
