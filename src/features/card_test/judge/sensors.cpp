#include "features/card_test/judge/sensors.hpp"

#include "base/text.hpp"
#include "features/card_test/judge/pcie.hpp"
#include "health/activity.hpp"

namespace gpuscope::card_test {
namespace {

bool shows_reason(const TestSample& sample, std::string_view reason) {
  return sample.throttle_reasons && contains(split(*sample.throttle_reasons, ','), reason);
}

void add_clock_causes(std::vector<std::string>& causes, const Gpu& gpu, std::span<const TestSample> samples) {
  if (is_throttled(samples, "hw_thermal_slowdown") || is_throttled(samples, "sw_thermal_slowdown")) {
    const auto celsius = highest(samples, &TestSample::temperature);
    causes.push_back("it was slowed for heat" + (celsius ? formatted(", at {} °C", *celsius) : ""));
  } else if (is_throttled(samples, "hw_power_brake_slowdown")) {
    causes.emplace_back("its power supply pulled the power brake");
  } else if (is_throttled(samples, "hw_slowdown")) {
    causes.emplace_back("the hardware cut its clocks");
  }
  if (health::power_limit_ratio(gpu) < 1 && is_throttled(samples, "sw_power_cap")) {
    causes.push_back(formatted("its power limit is set to {:.0f} W, and the default is {:.0f} W",
                               *as<double>(gpu.reading(health::power_limit_field(gpu))),
                               *gpu.get<"power.default_limit">()));
  }
  if (is_throttled(samples, "applications_clocks_setting")) causes.emplace_back("a setting holds its clocks down");
}

void add_clock_shortfall(std::vector<std::string>& causes, std::string_view name, std::optional<double> held,
                         const Reading<std::int64_t>& peak) {
  if (!held || !peak || *held >= 0.8 * static_cast<double>(*peak)) return;
  causes.push_back(formatted("its {} reached {:.0f} of {} MHz", name, *held, *peak));
}

}  // namespace

std::span<const TestSample> under_load(const TestResult& result) {
  const auto has_speed = [](const TestSample& sample) { return sample.speed.has_value(); };
  return {std::ranges::find_if(result.samples, has_speed), result.samples.end()};
}

std::vector<double> values_of(std::span<const TestSample> samples, Sensor sensor) {
  std::vector<double> values;
  for (const TestSample& sample : samples) {
    if (sample.*sensor) values.push_back(*(sample.*sensor));
  }
  return values;
}

std::optional<double> highest(std::span<const TestSample> samples, Sensor sensor) {
  const std::vector<double> values = values_of(samples, sensor);
  if (values.empty()) return std::nullopt;
  return std::ranges::max(values);
}

double highest_clock(const TestResult& result) {
  return std::ranges::max(result.figures, {}, &TestFigure::clock_mhz).clock_mhz;
}

std::optional<double> share_throttled(std::span<const TestSample> samples, std::string_view reason) {
  double readable = 0;
  double throttled = 0;
  for (const TestSample& sample : samples) {
    if (!sample.throttle_reasons) continue;
    ++readable;
    if (shows_reason(sample, reason)) ++throttled;
  }
  if (readable == 0) return std::nullopt;
  return throttled / readable;
}

bool is_throttled(std::span<const TestSample> samples, std::string_view reason) {
  return share_throttled(samples, reason).value_or(0) >= 0.1;
}

bool stays_throttled(std::span<const TestSample> samples, std::string_view reason) {
  const auto shows_it = [&](const TestSample& sample) { return shows_reason(sample, reason); };
  return is_throttled(samples, reason) && std::ranges::count_if(samples, shows_it) > 1;
}

std::vector<std::string> causes_of_shortfall(const CardTestReport& report, const Gpu& gpu, const TestResult& result) {
  std::vector<std::string> causes;
  const bool is_copy = result.id.ends_with("-copy");
  // A narrow link comes first: it is the card's or the slot's fault, and weighs most.
  if (is_copy && contains(result.figures, 0, &TestFigure::nvlinks)) {
    causes = link_causes(report, gpu, result);
  }
  std::ranges::copy(result.hindrances, std::back_inserter(causes));
  if (is_copy) return causes;
  add_clock_causes(causes, gpu, result.samples);
  if (const double clock = highest_clock(result); clock > 0) {
    add_clock_shortfall(causes, "clock", clock, gpu.get<"clocks.max.sm">());
  }
  if (result.id == "memory-speed") {
    add_clock_shortfall(causes, "memory clock", highest(result.samples, &TestSample::memory_clock_mhz),
                        gpu.get<"clocks.max.memory">());
  }
  return causes;
}

}  // namespace gpuscope::card_test
