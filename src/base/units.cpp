#include "base/units.hpp"

#include <cmath>

#include "base/text.hpp"

namespace gpuscope {
namespace {

std::string three_figures(double value) { return formatted("{:.{}f}", value, value >= 99.95 ? 0 : 1); }

}  // namespace

Result<double> parse_quantity(std::string_view text, std::span<const Multiple> units) {
  text = trim(text);
  const auto digits = std::min(text.find_first_not_of("-.0123456789"), text.size());
  const auto number = parse_real(text.substr(0, digits));
  if (!number) return bad_input("{} is not a number", in_quotes(text));
  const auto unit = trim(text.substr(digits));
  std::vector<std::string_view> names;
  for (const auto& [name, factor] : units) {
    if (equal_ignoring_case(name, unit)) return *number * factor;
    names.push_back(name);
  }
  if (unit.empty() && *number == 0) return 0;
  if (unit.empty()) return bad_input("the size {} needs a unit, as in {}GiB or {}MB", in_quotes(text), text, text);
  return bad_input("unknown unit {} in {}{}", in_quotes(unit), in_quotes(text), suggestion(unit, names));
}

std::string scaled(double value, double step, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= step && unit + 1 != units.end(); ++unit) value /= step;
  return formatted("{} {}", value == std::floor(value) ? formatted("{:.0f}", value) : three_figures(value), *unit);
}

Result<std::int64_t> parse_size(std::string_view text) {
  const auto size = parse_quantity(text, size_units);
  if (!size) return failure(size.error());
  if (*size < 0 || *size >= 0x1p63) return bad_input("the size {} is out of range", in_quotes(text));
  return std::llround(*size);
}

Result<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  const auto seconds = parse_quantity(text, time_units);
  if (!seconds) return failure(seconds.error());
  if (*seconds < 0 || *seconds > 366 * 86400) return bad_input("{} is not between 0 and a year", in_quotes(text));
  return std::chrono::nanoseconds(std::llround(*seconds * 1e9));
}

std::string human_size(double bytes) { return scaled(bytes, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"}); }

std::string human_duration(std::chrono::duration<double> duration) {
  const double seconds = duration.count();
  if (seconds > 0 && seconds < 1) return formatted("{:.3g} ms", seconds * 1e3);
  return seconds < 120 ? formatted("{:.3g} s", seconds) : scaled(seconds, 60, {"s", "min", "h"});
}

std::string timestamp(std::chrono::system_clock::time_point moment) {
  namespace chrono = std::chrono;
  const auto day = chrono::floor<chrono::days>(moment);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss time(chrono::floor<chrono::milliseconds>(moment - day));
  return formatted("{}-{:02}-{:02}T{:02}:{:02}:{:02}.{:03}Z", int{date.year()}, unsigned{date.month()},
                   unsigned{date.day()}, time.hours().count(), time.minutes().count(), time.seconds().count(),
                   time.subseconds().count());
}

std::optional<std::chrono::sys_seconds> parse_timestamp(std::string_view text) {
  namespace chrono = std::chrono;
  constexpr std::string_view shape = "0000-00-00T00:00:00";
  const auto fits = [](char mark, char letter) {
    return mark == '0' ? letter >= '0' && letter <= '9' : letter == mark;
  };
  if (!std::ranges::equal(shape, text.substr(0, shape.size()), fits) || !text.ends_with('Z')) return std::nullopt;
  const auto number = [&](std::size_t start, std::size_t digits) {
    return static_cast<int>(*parse_integer(text.substr(start, digits)));
  };
  const auto date = chrono::year(number(0, 4)) / number(5, 2) / number(8, 2);
  if (!date.ok()) return std::nullopt;
  return chrono::sys_days(date) + chrono::hours(number(11, 2)) + chrono::minutes(number(14, 2)) +
         chrono::seconds(number(17, 2));
}

std::string to_range_list(const std::vector<int>& ascending) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < ascending.size(); first = ++last) {
    while (last + 1 < ascending.size() && ascending[last + 1] == ascending[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(ascending[first])
                                   : formatted("{}-{}", ascending[first], ascending[last]));
  }
  return join(ranges, ",");
}

std::vector<int> parse_range_list(std::string_view text) {
  constexpr int most_cpus = 65536;
  std::vector<int> numbers;
  for (const auto range : split(text, ',')) {
    const auto ends = split(trim(range), '-');
    const auto first = parse_integer(ends.front());
    const auto last = parse_integer(ends.back());
    if (!first || !last || *first > *last || *last >= most_cpus) return {};
    if (!numbers.empty() && *first <= numbers.back()) return {};
    for (auto number = *first; number <= *last; ++number) numbers.push_back(static_cast<int>(number));
  }
  return numbers;
}

}  // namespace gpuscope
