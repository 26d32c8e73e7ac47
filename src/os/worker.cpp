#include "os/worker.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "base/without_throwing.hpp"
#include "os/thread.hpp"
#include "os/worker_channel.hpp"

namespace gpuscope::os {
namespace {

class ThreadChannel : public Worker::Channel {
 public:
  explicit ThreadChannel(Worker::Job job) {
    start_detached([job = std::move(job), listener = std::weak_ptr(inbox_)] {
      const auto send = [&](Message message) {
        const auto inbox = listener.lock();
        if (!inbox) return false;
        const std::lock_guard lock(inbox->mutex);
        inbox->messages.push_back(std::move(message));
        inbox->arrived.notify_one();
        return true;
      };
      const Worker::Report report = [&](Json progress) {
        return send({.is_result = false, .content = std::move(progress)});
      };
      send({.is_result = true, .content = without_throwing([&] { return job(report); })});
    });
  }

  std::optional<Message> receive(Deadline until) override {
    std::unique_lock lock(inbox_->mutex);
    const auto has_message = [&] { return !inbox_->messages.empty(); };
    if (until == Deadline::max()) inbox_->arrived.wait(lock, has_message);
    if (!inbox_->arrived.wait_until(lock, until, has_message)) return std::nullopt;
    Message message = std::move(inbox_->messages.front());
    inbox_->messages.pop_front();
    return message;
  }

 private:
  struct Inbox {
    std::mutex mutex;
    std::condition_variable arrived;
    std::deque<Message> messages;
  };
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();
};

}  // namespace

std::unique_ptr<Worker::Channel> start_thread_channel(Worker::Job job) {
  return std::make_unique<ThreadChannel>(std::move(job));
}

Worker::Worker(std::string name, Job job, Place place) : name_(std::move(name)) {
  result_ = without_throwing([&]() -> Result<Json> {
    channel_ = place == Place::child ? start_child_channel(name_, job) : start_thread_channel(std::move(job));
    return Json();
  });
}

Worker::Worker(Worker&&) noexcept = default;
Worker& Worker::operator=(Worker&&) noexcept = default;
Worker::~Worker() = default;

std::optional<Result<Json>> Worker::poll(Deadline until, const OnProgress& on_progress) {
  // A job that reports faster than it is heard must not keep the caller here for ever.
  constexpr int most_late_messages = 64;
  for (int late_messages = 0; channel_;) {
    auto message = late_messages < most_late_messages ? channel_->receive(until) : std::nullopt;
    if (!message) return std::nullopt;
    if (message->is_result) {
      result_ = std::move(message->content);
      channel_.reset();
    } else if (on_progress) {
      on_progress(*message->content);
    }
    if (std::chrono::steady_clock::now() > until) ++late_messages;
  }
  return result_;
}

Result<Json> Worker::wait(Deadline deadline, const OnProgress& on_progress) {
  if (auto result = poll(deadline, on_progress)) return std::move(*result);
  channel_.reset();
  result_ = timed_out(name_);
  return result_;
}

int Worker::descriptor() const { return channel_ ? channel_->descriptor() : -1; }

}  // namespace gpuscope::os
