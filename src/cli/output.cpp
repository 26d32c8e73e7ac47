#include "cli/output.hpp"

#include <cerrno>
#include <cstring>

#include "base/text.hpp"
#include "cli/command.hpp"

namespace gpuscope::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  if (errno == EPIPE) quit(Exit::done);
  fail(failure(ErrorKind::system, formatted("cannot write to standard output: {}", std::strerror(errno))));
}

void print_json(Json::Object document) { print(Json(std::move(document)).dump(2) + '\n'); }

void warn(std::string_view message) { std::fputs(formatted("gpuscope: {}\n", printable(message)).c_str(), stderr); }

void quit(int status) {
  std::fflush(stderr);
  std::_Exit(status);
}

}  // namespace gpuscope::cli
