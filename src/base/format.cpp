#define FMT_HEADER_ONLY
#include <fmt/format.h>

#include "base/text.hpp"

namespace gpuscope {

std::string formatted_from(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace gpuscope
