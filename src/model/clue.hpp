#pragma once

#include <cstdint>
#include <string>

namespace gpuscope {

/// health/triage/signs.hpp lists them.
enum class Sign : std::uint8_t;

/// One thing that a bug report shows: an error, a version, or something that its author has tried.
struct Clue {
  Sign sign{};
  std::string subject{};  ///< The library, package or status that it concerns
  std::string value{};    ///< A version, a symbol or a number
  std::string line{};     ///< That it was read from
  bool is_fatal = false;  ///< A program ended with it, as against warning of it and going on
};

}  // namespace gpuscope
