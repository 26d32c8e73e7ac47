#include "os/deadline_thread.hpp"

#include <atomic>
#include <mutex>
#include <utility>

#include "os/thread.hpp"

namespace gpuscope::os {

struct DeadlineThread::State {
  std::timed_mutex busy;
  std::atomic<Deadline> due = Deadline::max();  // Of the job that is running

  bool perform(const std::function<void()>& job, Deadline deadline) {
    std::unique_lock lock(busy, std::defer_lock);
    if (deadline == Deadline::max()) {
      lock.lock();
    } else if (!lock.try_lock_until(deadline)) {
      return false;
    }
    due = deadline;
    job();
    due = Deadline::max();
    return true;
  }
};

bool DeadlineThread::Pending::wait() {
  if (!done_.valid()) return false;
  return (deadline_ == Deadline::max() || done_.wait_until(deadline_) == std::future_status::ready) && done_.get();
}

DeadlineThread::DeadlineThread() : state_(std::make_shared<State>()) {}

DeadlineThread::Pending DeadlineThread::start(std::function<void()> job, Deadline deadline) const {
  if (std::chrono::steady_clock::now() > std::min(state_->due.load(), deadline)) return {};
  const auto task =
      std::make_shared<std::packaged_task<bool()>>([state = state_, job = std::move(job), deadline]() mutable {
        // The job's belongings go before anyone is told, so that the last owner is the caller and not this thread.
        return state->perform(std::exchange(job, nullptr), deadline);
      });
  Pending pending(task->get_future(), deadline);
  start_detached([task] { (*task)(); });
  return pending;
}

bool DeadlineThread::run(std::function<void()> job, Deadline deadline) const {
  return deadline == Deadline::max() ? state_->perform(job, deadline) : start(std::move(job), deadline).wait();
}

}  // namespace gpuscope::os
