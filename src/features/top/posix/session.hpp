#pragma once

#include <gpuscope/system.hpp>

namespace gpuscope::top {

/// Shows the live view until the user quits. It fails, with the terminal restored, if the first sample does.
[[nodiscard]] Result<void> run(const System& system, Selection selection, std::chrono::nanoseconds interval);

}  // namespace gpuscope::top
