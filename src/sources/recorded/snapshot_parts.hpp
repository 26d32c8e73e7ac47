#pragma once

#include "base/text.hpp"
#include "model/bus_id.hpp"
#include "model/names.hpp"
#include "sources/recorded/snapshot.hpp"

// What the files that read and write snapshots share. The readers throw Damage.
namespace gpuscope {

/// Carries the first fault out of the nested readers; parse_snapshots turns it into an Error.
struct SnapshotError {
  std::string what;
};

template <class T>
const T& required(const Json& json, std::string_view key) {
  if (const T* value = json.as<T>()) return *value;
  constexpr auto type = std::is_same_v<T, bool>           ? "true or false"
                        : std::is_same_v<T, std::int64_t> ? "a whole number"
                        : std::is_same_v<T, double>       ? "a number"
                        : std::is_same_v<T, std::string>  ? "a string"
                        : std::is_same_v<T, Json::Array>  ? "a list"
                                                          : "an object";
  throw SnapshotError{formatted("{} should be {}", in_quotes(key), type)};
}

template <class T>
std::optional<T> member(const Json& object, std::string_view key) {
  return object[key].is_null() ? std::nullopt : std::optional(required<T>(object[key], key));
}

inline Reason reason_of(const Json& why) {
  const auto* name = why.as<std::string>();
  return name != nullptr ? named<Reason>(*name, reason_names).value_or(Reason::not_recorded) : Reason::not_recorded;
}

inline std::string checked_bus_id(const std::string& text) {
  if (const auto bus = BusId::parse(text)) return bus->text();
  throw SnapshotError{formatted("{} is not a PCI bus id", in_quotes(text))};
}

inline std::string text_at(const Json& object, std::string_view key) {
  return member<std::string>(object, key).value_or("");
}

inline int small_number_at(const Json& object, std::string_view key, int most = 1'000'000'000) {
  const auto number = member<std::int64_t>(object, key).value_or(0);
  if (number < 0 || number > most) throw SnapshotError{formatted("'{}' is out of range", key)};
  return static_cast<int>(number);
}

/// A word that this release does not know is the first.
template <class Enum>
Enum word_at(const Json& object, std::string_view key, std::span<const std::string_view> names) {
  return named<Enum>(text_at(object, key), names).value_or(Enum{});
}

template <class T>
Reading<std::vector<T>> list_at(const Json& gpu, std::string_view key, T (*convert)(const Json&)) {
  if (gpu[key].is_null()) return no_reading(reason_of(gpu["unavailable"][key]));
  std::vector<T> items;
  for (const Json& item : required<Json::Array>(gpu[key], key)) {
    required<Json::Object>(item, formatted("each of {}", key));
    items.push_back(convert(item));
  }
  return items;
}

[[nodiscard]] Process process_from(const Json& json);
[[nodiscard]] Owner owner_from(const Json& json);
[[nodiscard]] Holder holder_from(const Json& json);
[[nodiscard]] Json::Object host_load_json(const HostLoad& load);
/// Nothing for null.
[[nodiscard]] std::optional<HostLoad> host_load_from(const Json& json);

[[nodiscard]] Json installation_json(const Installation& installation);
/// Null for null.
[[nodiscard]] std::shared_ptr<const Installation> installation_from(const Json& json);

}  // namespace gpuscope
