#pragma once

#include <gpuscope/card_test.hpp>

#include "base/json.hpp"

// The one form in which results leave a worker, are printed, and are read back to be judged again.
namespace gpuscope::card_test {

[[nodiscard]] Json::Object to_json(const TestResult& test);
[[nodiscard]] Json::Object to_json(const CardTestReport& report);

[[nodiscard]] Result<TestResult> test_from_json(const Json& json);
/// Lines before the JSON, such as a prompt, are passed over.
[[nodiscard]] Result<CardTestReport> parse_report(std::string bytes);

/// Nothing for anything but a number.
[[nodiscard]] std::optional<double> number_at(const Json& object, std::string_view key);

}  // namespace gpuscope::card_test
