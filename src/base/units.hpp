#pragma once

#include <chrono>
#include <gpuscope/result.hpp>
#include <optional>
#include <span>
#include <vector>

namespace gpuscope {

/// A unit, and how many of the base unit it is.
struct Multiple {
  std::string_view name;
  double factor;
};

inline constexpr Multiple size_units[] = {
    {"B", 1},      {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"K", 0x1p10},
    {"M", 0x1p20}, {"G", 0x1p30},   {"T", 0x1p40},   {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
    {"TB", 1e12},  {"Ki", 0x1p10},  {"Mi", 0x1p20},  {"Gi", 0x1p30},  {"Ti", 0x1p40},  {"bytes", 1}};
inline constexpr Multiple time_units[] = {{"", 1},   {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                                          {"m", 60}, {"min", 60},  {"h", 3600},  {"d", 86400}};

/// A number followed by one of these units, in the base unit.
[[nodiscard]] Result<double> parse_quantity(std::string_view text, std::span<const Multiple> units);

/// "20G" and "20GiB" are binary, "20GB" is decimal. Only 0 may go without a unit.
[[nodiscard]] Result<std::int64_t> parse_size(std::string_view text);
/// "500ms", "10s", "2m", "1h", or a bare number of seconds. At most a year.
[[nodiscard]] Result<std::chrono::nanoseconds> parse_duration(std::string_view text);

/// For people: "79.6 GiB".
[[nodiscard]] std::string human_size(double bytes);
[[nodiscard]] std::string human_duration(std::chrono::duration<double> duration);
/// In the largest of the units that keeps the number at 1 or more. Each unit is `step` times the one before.
[[nodiscard]] std::string scaled(double value, double step, std::initializer_list<std::string_view> units);

/// RFC 3339 in UTC, to the millisecond.
[[nodiscard]] std::string timestamp(std::chrono::system_clock::time_point moment);
/// The reverse, to the second, for UTC alone.
[[nodiscard]] std::optional<std::chrono::sys_seconds> parse_timestamp(std::string_view text);

/// {0, 1, 2, 8} is "0-2,8", as the kernel writes sets of CPUs.
[[nodiscard]] std::string to_range_list(const std::vector<int>& ascending);
/// The reverse; empty if malformed.
[[nodiscard]] std::vector<int> parse_range_list(std::string_view text);

}  // namespace gpuscope
