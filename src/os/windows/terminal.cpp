#include "os/terminal.hpp"

#include <fcntl.h>
#include <io.h>
#include <windows.h>

namespace gpuscope::os {

bool is_terminal(std::FILE* stream) { return _isatty(_fileno(stream)) != 0; }

std::optional<std::size_t> terminal_width(std::FILE* stream) {
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  auto* handle = reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream)));
  if (GetConsoleScreenBufferInfo(handle, &screen) == 0) return std::nullopt;
  return screen.srWindow.Right - screen.srWindow.Left + 1;
}

void use_binary_mode(std::FILE* stream) { _setmode(_fileno(stream), _O_BINARY); }

void prepare_terminal() {
  HANDLE output = GetStdHandle(STD_OUTPUT_HANDLE);
  if (DWORD mode = 0; GetConsoleMode(output, &mode) != 0) {
    SetConsoleOutputCP(CP_UTF8);
    SetConsoleMode(output, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  }
}

}  // namespace gpuscope::os
