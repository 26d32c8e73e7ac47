#pragma once

#include <gpuscope/system.hpp>

namespace gpuscope::top {

/// Shows several hosts until the user quits.
[[nodiscard]] Result<void> run_fleet(std::span<const std::string> sources, Selection selection,
                                     std::chrono::nanoseconds interval, const Options& options);

}  // namespace gpuscope::top
