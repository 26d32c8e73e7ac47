#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace gpuscope::os {

[[nodiscard]] inline std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

}  // namespace gpuscope::os
