#pragma once

#include <gpuscope/card_test.hpp>

#include "features/card_test/tests.hpp"
#include "health/outliers.hpp"

namespace gpuscope::card_test {

/// Whether like GPUs of the machine are compared with each other. A fleet has more of them to compare.
enum class Likeness { compared, left_to_fleet };

/// Decides every expected figure, every `slow` and every verdict above the tests, from the report alone. A report that
/// has been judged can be judged again.
void judge(CardTestReport& report, Likeness likeness = Likeness::compared);

/// Null unless the test ran to its end with the right data.
template <class Report>
[[nodiscard]] auto* measured_test(Report& gpu, std::string_view id) {
  auto* test = find_test(gpu, id);
  const bool is_measured = test != nullptr && !test->figures.empty() &&
                           (test->verdict == TestVerdict::pass || test->verdict == TestVerdict::slow);
  return is_measured ? test : nullptr;
}

/// "FP32 64.3 TFLOP/s at 1980 MHz (expected 64.9; 96 % of the peak)"
[[nodiscard]] std::string describe_figure(const TestFigure& figure);

using health::rounded;

/// Whether it is too far below what is expected of it.
[[nodiscard]] bool falls_short(const TestFigure& figure);

}  // namespace gpuscope::card_test
