#include "features/card_test/run.hpp"

#include <gpuscope/diagnosis.hpp>
#include <gpuscope/reserve.hpp>
#include <map>

#include "base/text.hpp"
#include "features/card_test/coverage.hpp"
#include "features/card_test/problems.hpp"
#include "features/card_test/readings.hpp"
#include "features/card_test/supervisor.hpp"
#include "features/sharing/public.hpp"
#include "model/usage.hpp"
#include "sources/nvidia/nvml/events.hpp"

namespace gpuscope::card_test {
namespace {

using namespace std::chrono_literals;

/// Empty if the test applies.
std::string_view reason_to_skip(const TestKind& test, const Gpu& gpu, std::span<const Gpu> all,
                                const CardTestOptions& options) {
  if (test.id == sustained_id && options.duration == 0s) return "no duration was given";
  if (test.id == "host-copy" && gpu.get<"memory.shared_with_host">() == true) return "its memory is the host's";
  if (test.id != peer_copy_id) return "";
  if (gpu.is_instance()) return "a MIG instance has no peers";
  const auto whole_gpus = std::ranges::count(all, false, &Gpu::is_instance);
  return whole_gpus < 2 ? "there is no other GPU under test" : "";
}

void leave_untested(GpuTestReport& gpu, std::string_view reason) {
  for (TestResult& test : gpu.tests) {
    if (test.verdict != TestVerdict::skipped) test.reason = reason;
  }
}

/// Reserves the GPU where the system allows that. The error says why it must be left alone.
Result<std::optional<Reservation>> claim(const System& system, const Gpu& gpu, bool force) {
  if (!gpu.answers()) return failure(ErrorKind::no_match, "its state is " + gpu.get<"state">().value_or("unknown"));
  if (!gpu.is_instance() && gpu.get<"mig.mode.current">() == true) {
    return failure(ErrorKind::no_match, "MIG is on, with no instance");
  }
  if (const auto capability = gpu.get<"compute_cap">(); capability && Capability::of(*capability).major < 6) {
    return failure(ErrorKind::no_match, "the tests need compute capability 6.0, and it has " + capability->text());
  }

  // A sick GPU is the one that most needs testing.
  const PickOptions wanted{.selection = {.gpus = {gpu.get<"uuid">().value_or("")},
                                         .ignored_findings = {finding_ids().begin(), finding_ids().end()}},
                           .share = force,
                           .title = "gpuscope test"};
  return claim_gpu(system, wanted);
}

void note_other_users(GpuTestReport& gpu) {
  // Afterwards, load alone is the test's own.
  const auto before = usage_of(gpu.before);
  const auto after = usage_of(*gpu.after);
  const auto& usage = before && !before->load_alone ? before : after;
  if (!usage || usage->load_alone) return;
  for (TestResult& test : gpu.tests) test.hindrances.push_back("the GPU was shared: " + usage->evidence);
}

/// NVML hands out only the Xids that come while somebody listens.
class XidWatch {
 public:
  XidWatch(std::span<const Gpu> gpus, std::chrono::nanoseconds timeout) : timeout_(timeout) {
    for (const Gpu& gpu : gpus) {
      const std::int64_t index = gpu.get<"index">().value_or(0);
      if (gpu.answers()) listeners_.try_emplace(index, static_cast<unsigned>(index));
    }
    static_cast<void>(collect());
  }

  /// By the GPU's index.
  [[nodiscard]] std::map<std::int64_t, std::vector<std::int64_t>> collect() {
    std::map<std::int64_t, std::vector<std::int64_t>> xids;
    for (auto& [index, listener] : listeners_) {
      if (auto codes = listener.collect(os::deadline_after(timeout_))) xids[index] = std::move(*codes);
    }
    return xids;
  }

 private:
  std::chrono::nanoseconds timeout_;
  std::map<std::int64_t, nvml::XidListener> listeners_;
};

/// Stands for the readings afterwards until there are some, so that no draft passes without them.
Gpu not_read_again(const Gpu& before) {
  Gpu after;
  after.set(field("index"), before.reading(field("index")));
  return after;
}

void read_afterwards(const System& system, CardTestReport& report, std::span<GpuTestReport* const> tested) {
  const auto machine = read_machine(system, {.selection = {.ignored_findings = report.ignored_findings}}, {});
  if (!machine) return add_run_error(report, machine.error());
  add_machine_errors(report, machine->findings);
  const std::vector<Gpu> gpus = testable_units(*machine, machine->gpus);
  for (GpuTestReport* gpu : tested) {
    const auto same = std::ranges::find(gpus, gpu->before.label(), &Gpu::label);
    gpu->after = same != gpus.end() ? *same : Gpu();
    if (gpu->after->health() == Health::failed) gpu->errors = errors_of(gpu->before, machine->findings);
    note_other_users(*gpu);
  }
}

/// The GPUs that may be tested, for as long as this lives.
struct Claims {
  std::vector<GpuTestReport*> gpus;
  std::vector<std::optional<Reservation>> reservations;
};

/// Gives the report a row for each GPU.
Claims claim_each(const System& system, const Plan& plan, std::span<const Gpu> gpus, CardTestReport& report) {
  Claims claims;
  report.gpus.reserve(gpus.size());
  for (const Gpu& gpu : gpus) {
    GpuTestReport& row = report.gpus.emplace_back(GpuTestReport{.before = gpu});
    for (const TestKind* test : plan.tests) {
      const std::string_view skip = reason_to_skip(*test, gpu, gpus, plan.options);
      row.tests.push_back({std::string(test->id), skip.empty() ? TestVerdict::incomplete : TestVerdict::skipped,
                           std::string(skip.empty() ? stopped_reason : skip)});
    }
    if (auto claimed = claim(system, gpu, plan.options.force)) {
      row.after = not_read_again(gpu);
      claims.reservations.push_back(std::move(*claimed));
      claims.gpus.push_back(&row);
    } else {
      leave_untested(row, "left alone: " + claimed.error().message);
      report.left_out.push_back({gpu, claimed.error().message});
    }
  }
  return claims;
}

void test_each(const System& system, const Plan& plan, std::span<const Gpu> gpus, CardTestReport& report,
               const RunListener& listener) {
  const auto send_draft = [&] { listener.on_draft(report); };
  Claims claims = claim_each(system, plan, gpus, report);
  send_draft();
  if (claims.gpus.empty()) return listener.on_finish();

  XidWatch xid_watch(gpus, system.options().timeout);
  Supervisor supervisor(system, plan, claims.gpus, send_draft);
  supervisor.run();
  if (const auto& problem = supervisor.problem()) report.problems.push_back(*problem);
  auto xids = xid_watch.collect();
  for (GpuTestReport* gpu : claims.gpus) gpu->xids = xids[gpu->before.get<"index">().value_or(0)];
  send_draft();
  read_afterwards(system, report, claims.gpus);
  claims.reservations.clear();
  send_draft();
  // Before the watch ends, since that closes NVML, which can hang or crash.
  listener.on_finish();
}

}  // namespace

Result<void> run_plan(const System& system, const Plan& plan, const RunListener& listener) {
  const auto machine = read_machine(system, plan.options, {.peers = true});
  if (!machine) return failure(machine.error());
  if (machine->origin != Origin::measured && !plan.planted.text.empty()) {
    return bad_input("GPUSCOPE_TEST_PLANT needs a real GPU; the simulator has faults of its own, such as bad-memory");
  }

  CardTestReport report{.machine = {.host = machine->host, .origin = machine->origin, .taken_at = machine->taken_at},
                        .planted = plan.planted.text,
                        .ignored_findings = plan.options.selection.ignored_findings,
                        .exclusive = !plan.options.force};
  add_machine_errors(report, machine->findings);
  const auto coverage = coverage_of(*machine, plan.options);
  if (!coverage) {
    const bool is_bad_input = coverage.error().kind == ErrorKind::bad_input;
    // Otherwise CUDA did not start to say which GPUs it shows, which proves nothing about them.
    if (!is_bad_input) report.problems.push_back({not_run_id, TestVerdict::incomplete, coverage.error().message});
    for (Gpu& gpu : testable_units(*machine, machine->gpus)) {
      report.left_out.push_back({std::move(gpu), "not tested, since the selection could not be made"});
    }
    listener.on_draft(report);
    if (is_bad_input) return failure(coverage.error());
    listener.on_finish();
    return {};
  }

  report.left_out = coverage->left_out;
  if (coverage->unmet) {
    report.problems.insert(report.problems.begin(), {"not-as-required", TestVerdict::fail, *coverage->unmet});
  } else if (coverage->chosen.empty()) {
    listener.on_draft(report);
    return failure(ErrorKind::no_match, "no GPU matches, so none was tested");
  }
  test_each(system, plan, coverage->chosen, report, listener);
  return {};
}

}  // namespace gpuscope::card_test
