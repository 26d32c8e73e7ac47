#include "features/card_test/problems.hpp"

#include <gpuscope/diagnosis.hpp>

#include "base/contains.hpp"
#include "base/units.hpp"
#include "health/diagnosis.hpp"
#include "model/usage.hpp"
#include "os/host.hpp"
#include "sources/nvidia/examination.hpp"
#include "sources/nvidia/kernel/driver_files.hpp"

namespace gpuscope::card_test {
namespace {

/// A driver that hung or crashed is not asked again. One that refused is, by doctor's own examination.
Machine machine_after(const Error& error) {
  const bool has_refused =
      error.kind != ErrorKind::timed_out && (error.kind != ErrorKind::driver_failed || error.driver_code != 0);
  auto examined = has_refused ? examine() : failure(error);
  return examined ? std::move(*examined) : machine_without_driver(error);
}

}  // namespace

void add_machine_errors(CardTestReport& report, std::span<const Finding> findings) {
  for (const Finding& finding : findings) {
    if (finding.gpu || finding.severity != Severity::error) continue;
    if (contains(report.problems, finding.message, &TestProblem::message)) continue;
    report.problems.push_back({std::string(finding.id), TestVerdict::fail, finding.message, finding.fix});
  }
}

std::vector<TestProblem> errors_of(const Gpu& gpu, std::span<const Finding> findings) {
  std::vector<TestProblem> errors;
  for (const Finding& finding : findings) {
    if (!finding.gpu || gpu.get<"index">() != *finding.gpu || finding.severity != Severity::error) continue;
    errors.push_back({std::string(finding.id), TestVerdict::fail, message_beside_gpu(finding), finding.fix});
  }
  return errors;
}

void add_run_error(CardTestReport& report, const Error& error) {
  const bool is_of_driver =
      error.kind != ErrorKind::bad_input && error.kind != ErrorKind::no_match && error.kind != ErrorKind::system;
  const std::size_t known = report.problems.size();
  if (is_of_driver) add_machine_errors(report, diagnose(machine_after(error)).findings);
  if (report.problems.size() > known) return;
  report.problems.push_back(
      {report.gpus.empty() ? not_run_id : not_finished_id, TestVerdict::incomplete, error.message});
}

CardTestReport blank_report() {
  return {.machine = {.host = os::host_name(),
                      .origin = kernel::simulated() ? Origin::simulated : Origin::measured,
                      .taken_at = timestamp(std::chrono::system_clock::now())}};
}

}  // namespace gpuscope::card_test
