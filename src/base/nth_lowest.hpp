#pragma once

#include <algorithm>
#include <span>

namespace gpuscope {

/// Counting from 0. It reorders the values.
[[nodiscard]] inline double nth_lowest(std::span<double> values, std::size_t n) {
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(n);
  std::ranges::nth_element(values, place);
  return *place;
}

}  // namespace gpuscope
