#pragma once

#include <gpuscope/card_test.hpp>

// What the samples of a test say.
namespace gpuscope::card_test {

using Sensor = std::optional<double> TestSample::*;

/// Those of the sustained test from its first speed on. Before that, the kernels are still being compiled.
[[nodiscard]] std::span<const TestSample> under_load(const TestResult& result);
[[nodiscard]] std::vector<double> values_of(std::span<const TestSample> samples, Sensor sensor);
[[nodiscard]] std::optional<double> highest(std::span<const TestSample> samples, Sensor sensor);
/// Of those that the kernels counted; 0 if none did.
[[nodiscard]] double highest_clock(const TestResult& result);
/// The share of the samples in which the clocks were held for this reason. Nothing if the reasons could not be read.
[[nodiscard]] std::optional<double> share_throttled(std::span<const TestSample> samples, std::string_view reason);
/// In a tenth of the samples or more.
[[nodiscard]] bool is_throttled(std::span<const TestSample> samples, std::string_view reason);
/// And in more than one. A single sample can explain a slow figure, but is no ground for a verdict.
[[nodiscard]] bool stays_throttled(std::span<const TestSample> samples, std::string_view reason);

/// Whatever the sensors saw that can make this test slow.
[[nodiscard]] std::vector<std::string> causes_of_shortfall(const CardTestReport& report, const Gpu& gpu,
                                                           const TestResult& result);

}  // namespace gpuscope::card_test
