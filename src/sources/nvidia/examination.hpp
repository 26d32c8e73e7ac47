#pragma once

#include <gpuscope/request.hpp>

#include "model/installation.hpp"

namespace gpuscope {

/// The live machine and its installation. All that can crash or hang runs in child processes.
[[nodiscard]] Result<Machine> examine_live(const Request& request, std::chrono::nanoseconds timeout, bool let_sleep);

/// This machine after a reading has failed with this error: no GPUs, and an installation from which the checks can
/// tell why. The driver is not asked again.
[[nodiscard]] Machine machine_without_driver(const Error& nvml_error);

/// How CUDA starts, in a child process that ends at once.
[[nodiscard]] Result<Startup> examine_cuda(std::chrono::nanoseconds timeout);

}  // namespace gpuscope
