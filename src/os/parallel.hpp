#pragma once

#include <cstddef>
#include <functional>

namespace gpuscope::os {

/// Calls `work` with each number below `count`, on all cores, and returns when all are done.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);
/// The same for work that waits more than it computes.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t most_threads);

}  // namespace gpuscope::os
