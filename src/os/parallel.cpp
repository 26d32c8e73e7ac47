#include "os/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

namespace gpuscope::os {

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  for_each_in_parallel(count, work, std::thread::hardware_concurrency());
}

void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work, std::size_t most_threads) {
  std::atomic<std::size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr first_failure;
  const auto take_turns = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) work(index);
    } catch (...) {  // On a helper it would end the process.
      if (!failed.test_and_set()) first_failure = std::current_exception();
    }
  };
  std::vector<std::jthread> helpers;
  try {
    while (helpers.size() + 1 < std::min(count, most_threads)) {
      helpers.emplace_back(take_turns);
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): under a limit on threads, fewer do the work
  }
  take_turns();
  helpers.clear();
  if (first_failure) std::rethrow_exception(first_failure);
}

}  // namespace gpuscope::os
