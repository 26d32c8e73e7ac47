#pragma once

#include <algorithm>
#include <functional>
#include <string_view>

namespace gpuscope {

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

[[nodiscard]] inline bool contains(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

/// std::ranges::contains of C++23.
template <class Range, class T, class Projection = std::identity>
  requires(!std::convertible_to<const Range&, std::string_view>)
[[nodiscard]] constexpr bool contains(const Range& items, const T& value, Projection projection = {}) {
  return std::any_of(std::begin(items), std::end(items),
                     [&](const auto& item) { return std::invoke(projection, item) == value; });
}

}  // namespace gpuscope
