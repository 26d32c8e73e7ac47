#pragma once

#include <map>
#include <optional>
#include <vector>

// What is usual among like GPUs or hosts, for a value that is either the same or not. outliers.hpp is for figures.
namespace gpuscope::health {

enum class Majority {
  over_half,   ///< Enough to withhold a pass
  two_thirds,  ///< Enough to raise a finding, since a fleet or a board may have two designs
};

template <class T>
struct Usual {
  T value;
  std::size_t count;
};

template <class T>
[[nodiscard]] std::optional<Usual<T>> usual_among(const std::vector<T>& values, Majority needed) {
  std::map<T, std::size_t> counts;
  for (const T& value : values) ++counts[value];
  for (const auto& [value, count] : counts) {
    if (needed == Majority::over_half ? 2 * count > values.size() : 3 * count >= 2 * values.size())
      return Usual<T>{value, count};
  }
  return std::nullopt;
}

}  // namespace gpuscope::health
