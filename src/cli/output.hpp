#pragma once

#include <string_view>

#include "base/json.hpp"
#include "output/style.hpp"

namespace gpuscope::cli {

/// Writes results to standard output, and flushes. A failed write is a Failure; a closed pipe ends the process quietly.
void print(std::string_view text);
void print_json(Json::Object document);
/// "gpuscope: message" on standard error.
void warn(std::string_view message);

/// Exits at once. Shutting the driver down takes 2 ms, and never ends if a worker is stuck inside it.
[[noreturn]] void quit(int status);

}  // namespace gpuscope::cli
