#pragma once

#include <cstddef>
#include <string_view>

namespace gpuscope::serve {

/// Lines on standard error, written only if that will not block: a reader that has stopped must not stop the server.
class Log {
 public:
  /// The next line that gets through says how many were dropped.
  void write(std::string_view message);

 private:
  std::size_t dropped_ = 0;
};

}  // namespace gpuscope::serve
