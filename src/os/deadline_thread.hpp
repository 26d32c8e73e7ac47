#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <gpuscope/result.hpp>
#include <memory>
#include <optional>

namespace gpuscope::os {

using Deadline = std::chrono::steady_clock::time_point;

/// A timeout of zero is none.
[[nodiscard]] inline Deadline deadline_after(std::chrono::nanoseconds timeout) {
  return timeout.count() == 0 ? Deadline::max() : std::chrono::steady_clock::now() + timeout;
}

/// The error of whatever misses its deadline.
[[nodiscard]] inline tl::unexpected<Error> timed_out(const std::string& name) {
  return failure(ErrorKind::timed_out, name + " did not answer in time");
}

/// Worker's counterpart for driver calls whose effects must stay in this process, such as opening NVML.
/// Runs jobs that may never return, one at a time and each on a thread of its own. A job that misses its deadline is
/// left behind, so it must own all that it touches; until it returns, later jobs fail at once.
class DeadlineThread {
 public:
  class Pending {
   public:
    Pending() = default;
    Pending(std::future<bool> done, Deadline deadline) : done_(std::move(done)), deadline_(deadline) {}
    /// Whether the job ran to its end in time.
    [[nodiscard]] bool wait();

   private:
    std::future<bool> done_;
    Deadline deadline_;
  };

  DeadlineThread();
  [[nodiscard]] Pending start(std::function<void()> job, Deadline deadline) const;
  /// Starts and waits. With no deadline the job runs on the calling thread.
  [[nodiscard]] bool run(std::function<void()> job, Deadline deadline) const;

  /// The job's result, or nothing if it was late.
  template <class Job>
  [[nodiscard]] auto fetch(const Job& job, Deadline deadline) const {
    using Answer = std::optional<decltype(job())>;
    auto answer = std::make_shared<Answer>();
    return run([answer, job] { answer->emplace(job()); }, deadline) ? std::move(*answer) : Answer();
  }

  /// The same for a job that gives a Result. `name` is the subject of the message if it is late.
  template <class Job>
  [[nodiscard]] auto call(const std::string& name, const Job& job, Deadline deadline) const {
    auto result = fetch(job, deadline);
    return result ? std::move(*result) : timed_out(name);
  }

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gpuscope::os
