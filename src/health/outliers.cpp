#include "health/outliers.hpp"

#include <cmath>

#include "base/nth_lowest.hpp"
#include "base/text.hpp"

namespace gpuscope::health {
namespace {

/// By chance, one value in three million of a normal distribution lies this far to one side.
constexpr double outlier_deviations = 5;
/// The standard deviation of a normal distribution, in median absolute deviations.
constexpr double deviation_per_mad = 1.4826;
constexpr std::size_t fewest_to_compare = 3;

/// Those that have a say. Repeats have it only where there is nothing else.
std::vector<double> counted_values(std::span<Point* const> points) {
  const bool only_repeats = std::ranges::all_of(points, &Point::is_repeat);
  std::vector<double> values;
  for (const Point* point : points) {
    if (!point->is_repeat || only_repeats) values.push_back(point->value);
  }
  return values;
}

void set_standings(std::span<Point* const> points, const Tolerance& tolerance) {
  const std::vector<double> values = counted_values(points);
  if (values.size() < fewest_to_compare) return;
  const Spread spread = spread_of(values, tolerance);
  const auto beyond = std::ranges::count_if(values, [&](double value) { return spread.is_beyond(value); });
  const Standing of_those_beyond = 2 * beyond < std::ssize(values) ? Standing::outlier : Standing::split;
  for (Point* point : points) {
    point->median = spread.median;
    point->standing = spread.is_beyond(point->value) && !point->is_explained ? of_those_beyond : Standing::usual;
  }
}

void compare_points(Series& series) {
  std::vector<Point*> all;
  std::map<std::string_view, std::vector<Point*>> groups;
  for (Point& point : series.points) {
    all.push_back(&point);
    groups[series.figure.depends_on_slot ? std::string_view(point.slot) : ""].push_back(&point);
  }
  series.spread = spread_of(counted_values(all), series.figure.tolerance);
  for (const auto& [slot, points] : groups) set_standings(points, series.figure.tolerance);
}

}  // namespace

Spread spread_of(std::vector<double> values, const Tolerance& tolerance) {
  const bool lower_is_worse = tolerance.worse == Tolerance::Worse::lower;
  const std::size_t lower_middle = (values.size() - 1) / 2;
  const double median = nth_lowest(values, lower_is_worse ? values.size() / 2 : lower_middle);
  for (double& value : values) value = std::abs(value - median);
  const double deviation = deviation_per_mad * nth_lowest(values, lower_middle);
  const double margin = std::max({outlier_deviations * deviation, tolerance.share * median, tolerance.amount});
  return {.median = median, .limit = lower_is_worse ? median - margin : median + margin, .worse = tolerance.worse};
}

void Comparison::add(const std::string& kind, const Figure& figure, Point point) {
  const auto [place, is_new] = places_[kind].try_emplace(figure.name, series_.size());
  if (is_new) series_.push_back({.kind = kind, .figure = figure});
  series_[place->second].points.push_back(std::move(point));
}

std::vector<Series> Comparison::finish() && {
  for (Series& series : series_) compare_points(series);
  std::ranges::stable_sort(series_, {}, &Series::kind);
  return std::move(series_);
}

std::string slot_name(std::int64_t index, std::size_t gpus_of_host, bool is_virtual_machine) {
  return formatted("{}/{}{}", index, gpus_of_host, is_virtual_machine ? " VM" : "");
}

std::string rounded(double value) {
  if (std::abs(value) >= 100 || value == std::round(value)) return formatted("{:.0f}", value);
  return std::abs(value) >= 1 ? formatted("{:.1f}", value) : formatted("{:.2f}", value);
}

std::string with_unit(double value, const Figure& figure) {
  return figure.unit.empty() ? rounded(value) : formatted("{} {}", rounded(value), figure.unit);
}

}  // namespace gpuscope::health
