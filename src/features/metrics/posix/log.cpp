#include "features/metrics/posix/log.hpp"

#include <poll.h>
#include <unistd.h>

#include <climits>

#include "base/text.hpp"

namespace gpuscope::serve {

void Log::write(std::string_view message) {
  std::string text = dropped_ == 0 ? "" : formatted("gpuscope: dropped {} of this log\n", counted(dropped_, "line"));
  text += "gpuscope: " + printable(message);
  // A pipe that polls as writable has room for this much. O_NONBLOCK would change it for all who share it.
  text.resize(std::min<std::size_t>(text.size(), PIPE_BUF - 1));
  text += '\n';
  pollfd output{STDERR_FILENO, POLLOUT, 0};
  const bool has_room = poll(&output, 1, 0) == 1 && (output.revents & POLLOUT) != 0;
  const bool written = has_room && ::write(STDERR_FILENO, text.data(), text.size()) > 0;
  dropped_ = written ? 0 : dropped_ + 1;
}

}  // namespace gpuscope::serve
