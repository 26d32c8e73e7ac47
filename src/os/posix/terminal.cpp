#include "os/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

namespace gpuscope::os {

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

std::optional<std::size_t> terminal_width(std::FILE* stream) {
  winsize size{};
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col > 0 ? size.ws_col : 80;
}

void use_binary_mode(std::FILE* /*stream*/) {}

void prepare_terminal() {}

}  // namespace gpuscope::os
