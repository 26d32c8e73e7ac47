// The one function that the tool and every API call. It has a worker do the run, hears its drafts, and judges the last.
#include "base/without_throwing.hpp"
#include "features/card_test/attempt.hpp"
#include "features/card_test/json.hpp"
#include "features/card_test/judge/judge.hpp"
#include "features/card_test/messages.hpp"
#include "features/card_test/problems.hpp"
#include "features/card_test/run.hpp"
#include "sources/nvidia/driver/cuda.hpp"

namespace gpuscope {
namespace card_test {
namespace {

using namespace std::chrono_literals;

os::Worker::Job job_for(const System& system, const Plan& plan) {
  Plan own = plan;
  own.options.on_progress = nullptr;  // It belongs to the calling thread.
  return [system, own](os::Worker::Parent& caller) mutable -> Result<Json> {
    bool is_stopped = false;
    own.options.on_progress = [&](const CardTestProgress& progress) {
      const bool is_heard = caller.send(os::encode(message::Progress{std::string(progress.test), progress.fraction}));
      // The caller sends nothing but Stop.
      if (!is_heard || caller.receive(std::chrono::steady_clock::now())) is_stopped = true;
      return !is_stopped;
    };
    const RunListener listener{
        .on_draft = [&](const CardTestReport& draft) { caller.send(os::encode(message::Draft{to_json(draft)})); },
        .on_finish = [&] { caller.send(os::encode(message::Finished{})); }};
    return run_plan(system, own, listener).map([] { return Json(); });
  };
}

/// What the worker has said so far.
struct Heard {
  message::Progress progress{.test = "starting"};
  Json draft;
  bool finished = false;

  void add(const Json& said) {
    if (auto newer = os::decode<message::Progress>(said)) progress = std::move(*newer);
    if (auto newer = os::decode<message::Draft>(said)) draft = std::move(newer->report);
    if (os::decode<message::Finished>(said)) finished = true;
  }
};

/// Waits for the worker, and gives its error, if it had one. It is left behind if it does not heed a stop, or does not
/// end once it has finished.
std::optional<Error> follow_run(os::Worker& worker, const Plan& plan, Heard& heard) {
  constexpr auto time_to_stop = 3s;
  constexpr auto time_to_close_driver = 500ms;
  const auto& on_progress = plan.options.on_progress;
  bool is_stopping = false;
  for (auto deadline = os::Deadline::max(); std::chrono::steady_clock::now() < deadline;) {
    if (!is_stopping && on_progress && !on_progress({heard.progress.test, heard.progress.fraction})) {
      is_stopping = true;
      worker.send(os::encode(message::Stop{}));
      deadline = std::min(deadline, os::deadline_after(time_to_stop));
    }
    const auto end = worker.poll(os::deadline_after(100ms), [&](const Json& said) { heard.add(said); });
    if (end) return *end ? std::nullopt : std::optional(end->error());
    if (heard.finished) deadline = std::min(deadline, os::deadline_after(time_to_close_driver));
  }
  return std::nullopt;
}

}  // namespace

Attempt attempt_plan(const System& system, const Plan& plan) {
  const auto start = std::chrono::steady_clock::now();
  Heard heard;
  os::Worker worker("the test", job_for(system, plan), cuda::worker_place());
  std::optional<Error> error = follow_run(worker, plan, heard);
  worker.stop_and_wait();
  if (heard.finished) error.reset();

  Attempt attempt{blank_report()};
  CardTestReport& report = attempt.report;
  if (!heard.draft.is_null()) {
    auto draft = report_from_json(heard.draft);
    if (draft) report = std::move(*draft);
    if (!draft) error = Error{ErrorKind::system, draft.error().message};
  }
  if (error) {
    add_run_error(report, *error);
    if (report.gpus.empty()) attempt.error = error;
  } else if (!heard.finished) {
    report.problems.push_back({not_finished_id, TestVerdict::incomplete, "the run was stopped"});
  }
  judge(report);
  report.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return attempt;
}

}  // namespace card_test

Result<CardTestReport> test_gpus(const System& system, const CardTestOptions& options) {
  return without_throwing([&]() -> Result<CardTestReport> {
    const auto plan = card_test::make_plan(system, options);
    if (!plan) return failure(plan.error());
    card_test::Attempt attempt = card_test::attempt_plan(system, *plan);
    if (attempt.error) return failure(*attempt.error);
    return std::move(attempt.report);
  });
}

}  // namespace gpuscope
