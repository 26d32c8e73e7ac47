#pragma once

#include <gpuscope/card_test.hpp>

// What the measuring functions build their results from.
namespace gpuscope::card_test {

/// A result of `fail`, whose reason describes the faults.
[[nodiscard]] TestResult failed_with(std::vector<TestFault> faults);
/// `fail` for an error that points at the GPU, and `incomplete` for one that only kept the test from running.
[[nodiscard]] TestResult stopped_by(const Error& error);

/// There must be at least one.
[[nodiscard]] double median(std::vector<double> values);

}  // namespace gpuscope::card_test
