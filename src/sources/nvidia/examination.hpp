#pragma once

#include <gpuscope/request.hpp>

namespace gpuscope {

/// The live machine and its installation. All that can crash or hang runs in child processes, side by side.
[[nodiscard]] Result<Machine> examine_live(const Request& request, std::chrono::nanoseconds timeout, bool let_sleep);

}  // namespace gpuscope
