#pragma once

#include <gpuscope/card_test.hpp>

namespace gpuscope::card_test {

/// Adds the power, temperature, clock and drift of the sustained test to its figures, in place of any earlier ones.
void add_load_figures(const Gpu& gpu, TestResult& result);

/// Nothing for a card that held up, also if its power limit held it back.
[[nodiscard]] std::optional<std::string> trouble_under_load(const TestResult& result);

}  // namespace gpuscope::card_test
