#pragma once

#include <string_view>

namespace gpuscope {

/// Whether the pattern matches the whole path, or its end from the start of a name on. * stands for any text, slashes
/// included, and ? for one character.
[[nodiscard]] bool glob_matches(std::string_view pattern, std::string_view path);

}  // namespace gpuscope
