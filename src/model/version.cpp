#include <gpuscope/version.hpp>

#include "base/text.hpp"

namespace gpuscope {

Version::Version(int first, int second) : parts_{first, second}, text_(formatted("{}.{}", first, second)) {}

std::optional<Version> Version::parse(std::string_view text) {
  Version version;
  const auto parts = split(text, '.');
  if (parts.size() > version.parts_.size()) return std::nullopt;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto number = parse_integer(parts[i]);
    if (!number || parts[i].size() > 9 || parts[i].starts_with('-')) return std::nullopt;
    version.parts_[i] = static_cast<int>(*number);
  }
  version.text_ = text;
  return version;
}

std::optional<Capability> parse_capability(std::string_view text) {
  const std::string name = lower(trim(text));
  for (const std::string_view prefix : {"sm_", "compute_", "sm"}) {
    if (!name.starts_with(prefix)) continue;
    const auto number = parse_integer(std::string_view(name).substr(prefix.size()));
    if (!number || *number < 10 || *number > 999) return std::nullopt;
    return Capability{static_cast<int>(*number / 10), static_cast<int>(*number % 10)};
  }
  const auto version = Version::parse(name);
  if (!version || split(name, '.').size() > 2) return std::nullopt;
  return Capability::of(*version);
}

}  // namespace gpuscope
