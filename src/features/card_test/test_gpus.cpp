// The one function that the tool and every API call: it checks the options, reserves the GPUs, and has them measured
// and judged.
#include <gpuscope/diagnosis.hpp>
#include <gpuscope/reserve.hpp>
#include <map>

#include "base/text.hpp"
#include "base/without_throwing.hpp"
#include "features/card_test/judge/judge.hpp"
#include "features/card_test/readings.hpp"
#include "features/card_test/supervisor.hpp"
#include "model/usage.hpp"
#include "model/visible_devices.hpp"
#include "sources/nvidia/nvml/events.hpp"

namespace gpuscope {
namespace card_test {
namespace {

using namespace std::chrono_literals;

/// In the order in which they are reported.
Result<std::vector<const TestKind*>> chosen_tests(const CardTestOptions& options) {
  std::vector<std::string> ids;
  for (const std::string& list : options.only) {
    for (const auto word : split(list, ',')) {
      const std::string& id = ids.emplace_back(lower(trim(word)));
      if (find_test_kind(id) != nullptr) continue;
      const auto known = card_test_ids();
      const std::string hint = suggestion(id, known);
      const std::string all = join(std::vector<std::string>(known.begin(), known.end()), ", ");
      return bad_input("there is no test {}{}", in_quotes(word), hint.empty() ? "; the tests are " + all : hint);
    }
  }
  if (options.duration != 0s && options.duration < 1s) return bad_input("the sustained test needs at least 1 s");
  if (options.duration == 0s && std::ranges::count(ids, sustained_id) != 0) {
    return bad_input("the sustained test needs a duration");
  }
  if (options.duration != 0s && !ids.empty()) ids.emplace_back(sustained_id);

  std::vector<const TestKind*> tests;
  for (const TestKind& kind : test_kinds()) {
    if (ids.empty() || std::ranges::count(ids, kind.id) != 0) tests.push_back(&kind);
  }
  return tests;
}

/// Empty if the test applies.
std::string_view reason_to_skip(const TestKind& test, const Gpu& gpu, const Machine& machine,
                                const CardTestOptions& options) {
  if (test.id == sustained_id && options.duration == 0s) return "no duration was given";
  if (test.id == "host-copy" && gpu.get<"memory.shared_with_host">() == true) return "its memory is the host's";
  if (test.id != peer_copy_id) return "";
  if (gpu.is_instance()) return "a MIG instance has no peers";
  const auto whole_gpus = std::ranges::count(machine.gpus, false, &Gpu::is_instance);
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
  auto reservation = reserve(system, wanted);
  if (reservation) return std::optional(std::move(*reservation));
  if (force) return std::nullopt;
  // Where nobody can reserve, as on Windows, a GPU that is free will do.
  const Result<Choice> choice =
      reservation.error().kind == ErrorKind::no_match ? failure(reservation.error()) : pick(system, wanted);
  if (choice) return std::nullopt;
  const std::string& obstacles = choice.error().message;
  const std::string prefix = gpu.label() + ": ";
  const std::size_t start = obstacles.find(prefix);
  return failure(ErrorKind::no_match, start == std::string::npos ? obstacles : obstacles.substr(start + prefix.size()));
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
  XidWatch(const Machine& machine, std::chrono::nanoseconds timeout) : timeout_(timeout) {
    for (const Gpu& gpu : machine.gpus) {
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

void read_afterwards(const System& system, CardTestReport& report, std::span<GpuTestReport* const> tested) {
  const auto machine = read_gpus(system, {.ignored_findings = report.ignored_findings}, {.peers = false});
  const std::vector<Gpu> gpus = machine ? machine->gpus : std::vector<Gpu>();
  for (GpuTestReport* gpu : tested) {
    const auto same = std::ranges::find(gpus, gpu->before.label(), &Gpu::label);
    gpu->after = same != gpus.end() ? *same : Gpu();
    note_other_users(*gpu);
  }
}

Result<CardTestReport> run_tests(const System& system, const CardTestOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const auto tests = chosen_tests(options);
  if (!tests) return failure(tests.error());
  const auto planted = Planted::from_environment();
  if (!planted) return failure(planted.error());
  if (!system.is_live()) return bad_input("only the live machine's GPUs can be tested, not a recording's");

  Selection selection = options.selection;
  selection.visible |= cuda_environment().visible_devices.has_value();
  auto machine = read_gpus(system, selection, {.peers = true});
  if (!machine) return failure(machine.error());
  // A container or a job may know of GPUs that it was not given.
  if (selection.gpus.empty()) {
    std::erase_if(machine->gpus, [](const Gpu& gpu) { return gpu.state() == State::no_permission && !gpu.health(); });
  }
  if (machine->gpus.empty()) return failure(ErrorKind::no_match, "no GPU matches, so none was tested");

  if (machine->origin != Origin::measured && !planted->text.empty()) {
    return bad_input("GPUSCOPE_TEST_PLANT needs a real GPU; the stand-in has faults of its own, such as bad-memory");
  }

  CardTestReport report{.machine = {.host = machine->host, .origin = machine->origin, .taken_at = machine->taken_at},
                        .planted = planted->text,
                        .ignored_findings = selection.ignored_findings};
  report.gpus.reserve(machine->gpus.size());
  std::vector<GpuTestReport*> tested;
  std::vector<std::optional<Reservation>> reservations;
  for (const Gpu& gpu : machine->gpus) {
    GpuTestReport& row = report.gpus.emplace_back(GpuTestReport{.before = gpu});
    for (const TestKind* test : *tests) {
      const std::string_view skip = reason_to_skip(*test, gpu, *machine, options);
      row.tests.push_back({std::string(test->id), skip.empty() ? TestVerdict::incomplete : TestVerdict::skipped,
                           std::string(skip.empty() ? stopped_reason : skip)});
    }
    if (auto claimed = claim(system, gpu, options.force)) {
      reservations.push_back(std::move(*claimed));
      tested.push_back(&row);
    } else {
      leave_untested(row, "left alone: " + claimed.error().message);
    }
  }

  if (!tested.empty()) {
    XidWatch xid_watch(*machine, system.options().timeout);
    Supervisor(system, options, *planted, tested).run();
    auto xids = xid_watch.collect();
    for (GpuTestReport* gpu : tested) gpu->xids = xids[gpu->before.get<"index">().value_or(0)];
    read_afterwards(system, report, tested);
  }
  judge(report);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report;
}

}  // namespace
}  // namespace card_test

Result<CardTestReport> test_gpus(const System& system, const CardTestOptions& options) {
  return without_throwing([&] { return card_test::run_tests(system, options); });
}

}  // namespace gpuscope
