#include "model/values.hpp"

#include <cmath>

#include "base/text.hpp"
#include "model/field_words.hpp"
#include "model/names.hpp"

namespace gpuscope {
namespace {

constexpr Multiple bit_units[] = {{"", 1}, {"bits", 1}};
constexpr Multiple power_units[] = {{"", 1}, {"W", 1}, {"kW", 1e3}};
constexpr Multiple energy_units[] = {{"", 1}, {"J", 1}, {"kJ", 1e3}, {"Wh", 3600}, {"kWh", 3.6e6}};
constexpr Multiple clock_units[] = {{"", 1}, {"MHz", 1}, {"GHz", 1e3}};
constexpr Multiple heat_units[] = {{"", 1}, {"C", 1}, {"°C", 1}};
constexpr Multiple percent_units[] = {{"", 1}, {"%", 1}};
constexpr Multiple no_units[] = {{"", 1}};
// In the order of Unit.
constexpr std::span<const Multiple> units_of[] = {no_units,     size_units,  size_units, bit_units,     power_units,
                                                  energy_units, clock_units, heat_units, percent_units, time_units};

constexpr std::pair<std::string_view, std::string_view> flag_words[] = {
    {"true", "false"}, {"yes", "no"}, {"on", "off"}, {"enabled", "disabled"}, {"active", "not active"}, {"1", "0"}};

// A misspelled word would equal nothing, and so pass every test of inequality.
Result<Value> parse_word(FieldId id, std::string_view text) {
  for (const auto& [field_id, words] : field_words::by_field) {
    if (field_id != id || contains(words, lower(text))) continue;
    std::vector<std::string> choices(words.begin(), words.end());
    std::erase(choices, "");
    return bad_input("{} is not one of {}{}", in_quotes(text), join(choices, ", "), suggestion(text, words));
  }
  return std::string(text);
}

Result<Value> parse_flag(std::string_view text) {
  for (const auto& [yes, no] : flag_words) {
    if (equal_ignoring_case(text, yes) || equal_ignoring_case(text, no)) return equal_ignoring_case(text, yes);
  }
  return bad_input("{} is neither true nor false", in_quotes(text));
}

Result<Value> parse_compute_capability(std::string_view text) {
  const auto capability = parse_capability(text);
  if (!capability) return bad_input("{} is not a compute capability such as 9.0 or sm_90", in_quotes(text));
  if (const int number = capability->major; number >= 30) {
    return bad_input("there is no compute capability {}; did you mean '{}.{}'?", text, number / 10, number % 10);
  }
  return capability->version();
}

}  // namespace

std::optional<double> number_in(const Value& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  return std::nullopt;
}

Result<Value> parse_value(FieldId id, std::string_view text) {
  const Kind& kind = describe(id).kind;
  text = trim(text);
  if (kind.type == Type::text) return parse_word(id, text);
  if (kind.type == Type::boolean) return parse_flag(text);
  if (id == field("compute_cap")) return parse_compute_capability(text);
  if (kind.type == Type::version) {
    if (const auto version = Version::parse(text)) return *version;
    return bad_input("{} is not a version such as 12.8", in_quotes(text));
  }
  if (kind.unit == Unit::bytes_per_second && lower(text).ends_with("/s")) text.remove_suffix(2);
  const auto number = parse_quantity(text, units_of[static_cast<std::size_t>(kind.unit)]);
  if (!number) return failure(number.error());
  if (std::abs(*number) >= 0x1p63) return bad_input("{} is out of range", in_quotes(text));
  if (kind.type == Type::integer && *number == std::floor(*number)) return static_cast<std::int64_t>(*number);
  return *number;
}

std::string human(FieldId id, const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "yes" : "no";
  const auto number = number_in(value);
  if (!number) return printable(to_string(value));
  switch (const Unit unit = describe(id).kind.unit) {
    case Unit::none: return to_string(value);
    case Unit::bytes: return human_size(*number);
    case Unit::bytes_per_second: return scaled(*number, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
    case Unit::joules: return scaled(*number, 1000, {"J", "kJ", "MJ", "GJ"});
    case Unit::seconds: return human_duration(std::chrono::duration<double>(*number));
    case Unit::watts:
    case Unit::percent: return scaled(*number, 1, {name_of(unit, unit_names)});
    default: return formatted("{:.0f} {}", *number, name_of(unit, unit_names));
  }
}

std::string event_mask_text(std::int64_t mask) { return formatted("0x{:016X}", mask); }

}  // namespace gpuscope
