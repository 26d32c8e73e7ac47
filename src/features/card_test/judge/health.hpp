#pragma once

#include <gpuscope/card_test.hpp>

namespace gpuscope::card_test {

/// The error counters that are compared.
[[nodiscard]] std::vector<FieldId> compared_counters();

/// Compares a GPU's error counters and health from before and after the tests, and looks at the Xids in between.
[[nodiscard]] TestResult judge_health(const GpuTestReport& gpu);

}  // namespace gpuscope::card_test
