#pragma once

#include <poll.h>

#include <algorithm>
#include <cstring>
#include <span>

#include "sources/remote/transports.hpp"

namespace gpuscope::remote {

[[nodiscard]] inline tl::unexpected<Error> system_failure(std::string_view action, int error) {
  return failure(ErrorKind::system, formatted("{}: {}", action, lower(std::strerror(error))));
}

/// Waits until one of the descriptors is ready. It fails past the deadline even if one is, so an endless answer ends.
[[nodiscard]] inline Result<void> wait_until_ready(std::span<pollfd> descriptors, os::Deadline deadline) {
  using std::chrono::milliseconds;
  while (true) {
    const auto left = deadline - std::chrono::steady_clock::now();
    if (left.count() <= 0) return os::timed_out("it");
    const auto wait = std::chrono::ceil<milliseconds>(std::min<std::chrono::nanoseconds>(left, std::chrono::hours(1)));
    const int ready = poll(descriptors.data(), descriptors.size(), static_cast<int>(wait.count()));
    if (ready > 0) return {};
    if (ready < 0 && errno != EINTR) return system_failure("cannot wait for it", errno);
  }
}

}  // namespace gpuscope::remote
