#pragma once

#include <gpuscope/card_test.hpp>

// What is wrong with a machine or a run as a whole.
namespace gpuscope::card_test {

/// The run ended before any test, for a reason that says nothing about the machine's health.
inline constexpr const char* not_run_id = "not-run";
inline constexpr const char* not_finished_id = "not-finished";

/// Adds the errors that concern no one GPU, unless the report has them already.
void add_machine_errors(CardTestReport& report, std::span<const Finding> findings);
/// The errors that concern this GPU alone.
[[nodiscard]] std::vector<TestProblem> errors_of(const Gpu& gpu, std::span<const Finding> findings);

/// Adds the error that ended a run. For one of the driver, that is the cause and the fix that doctor would give.
void add_run_error(CardTestReport& report, const Error& error);

/// Of this machine, now, with nothing in it yet. The driver is not asked.
[[nodiscard]] CardTestReport blank_report();

}  // namespace gpuscope::card_test
