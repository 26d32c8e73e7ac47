#pragma once

#include <cstddef>
#include <cstdio>
#include <optional>

namespace gpuscope::os {

[[nodiscard]] bool is_terminal(std::FILE* stream);
/// Nothing if the stream is not a terminal.
[[nodiscard]] std::optional<std::size_t> terminal_width(std::FILE* stream);
/// Keeps Windows from rewriting line ends.
void use_binary_mode(std::FILE* stream);
/// Makes the terminal understand UTF-8 and colors, which on Windows it has to be asked to.
void prepare_terminal();

}  // namespace gpuscope::os
