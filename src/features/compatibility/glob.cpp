#include "features/compatibility/glob.hpp"

#include <string>

namespace gpuscope {
namespace {

bool matches_whole(std::string_view pattern, std::string_view text) {
  std::size_t in_pattern = 0;
  std::size_t in_text = 0;
  // Only the last star ever needs to take more.
  std::size_t after_star = std::string_view::npos;
  std::size_t star_end = 0;
  while (in_text < text.size()) {
    const char wanted = in_pattern < pattern.size() ? pattern[in_pattern] : '\0';
    if (wanted == '*') {
      after_star = ++in_pattern;
      star_end = in_text;
    } else if (wanted == '?' || (wanted == text[in_text] && wanted != '\0')) {
      ++in_pattern;
      ++in_text;
    } else if (after_star != std::string_view::npos) {
      in_pattern = after_star;
      in_text = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', in_pattern) == std::string_view::npos;
}

}  // namespace

bool glob_matches(std::string_view pattern, std::string_view path) {
  return matches_whole(pattern, path) || matches_whole("*/" + std::string(pattern), path);
}

}  // namespace gpuscope
