#pragma once

#include <gpuscope/card_test.hpp>

#include "output/style.hpp"

namespace gpuscope::card_test {

/// Every test of one GPU. Of several, a row for each, and then the tests that did not pass.
[[nodiscard]] std::string report_text(const CardTestReport& report, const Style& style);

/// A line for each that the report kept: its address, and what was written and read.
[[nodiscard]] std::vector<std::string> wrong_words(const TestResult& test);

[[nodiscard]] Tone tone_of(TestVerdict verdict);
/// "1 GPU failed", "7 GPUs passed" and so on.
[[nodiscard]] std::vector<std::string> tally(std::span<const TestVerdict> verdicts, std::string_view noun);

}  // namespace gpuscope::card_test
