#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace gpuscope::cli {

/// Runs the command line, the program's own name first, and exits with its status.
[[noreturn]] void run(std::span<const Command* const> all_commands, std::vector<std::string> words);

}  // namespace gpuscope::cli
