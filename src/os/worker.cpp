#include "os/worker.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "base/without_throwing.hpp"
#include "os/thread.hpp"
#include "os/worker_channel.hpp"

namespace gpuscope::os {
namespace {

/// One direction between two threads.
template <class T>
class MessageQueue {
 public:
  /// False once it is closed.
  bool push(T item) {
    const std::lock_guard lock(mutex_);
    if (is_closed_) return false;
    items_.push_back(std::move(item));
    changed_.notify_one();
    return true;
  }

  std::optional<T> pop(Deadline until) {
    std::unique_lock lock(mutex_);
    const auto is_ready = [&] { return is_closed_ || !items_.empty(); };
    if (until == Deadline::max()) changed_.wait(lock, is_ready);
    changed_.wait_until(lock, until, is_ready);
    if (items_.empty()) return std::nullopt;
    T item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> items_;
  bool is_closed_ = false;
};

class ThreadChannel : public Worker::Channel {
 public:
  explicit ThreadChannel(Worker::Job job) {
    start_detached([job = std::move(job), queues = queues_] {
      queues->from_job.push({.is_result = true, .content = without_throwing([&] { return job(*queues); })});
    });
  }
  ThreadChannel(const ThreadChannel&) = delete;
  ThreadChannel& operator=(const ThreadChannel&) = delete;
  ~ThreadChannel() override {
    queues_->from_job.close();
    queues_->to_job.close();
  }

  void send(Json message) override { queues_->to_job.push(std::move(message)); }
  std::optional<Received> receive(Deadline until) override { return queues_->from_job.pop(until); }

 private:
  struct Queues : Worker::Parent {
    bool send(Json message) override { return from_job.push({.is_result = false, .content = std::move(message)}); }
    std::optional<Json> receive(Deadline until) override { return to_job.pop(until); }

    MessageQueue<Json> to_job;
    MessageQueue<Received> from_job;
  };
  std::shared_ptr<Queues> queues_ = std::make_shared<Queues>();
};

}  // namespace

std::unique_ptr<Worker::Channel> start_thread_channel(Worker::Job job) {
  return std::make_unique<ThreadChannel>(std::move(job));
}

Worker::Worker(std::string name, Job job, Place place) : name_(std::move(name)) {
  result_ = without_throwing([&]() -> Result<Json> {
    channel_ = place == Place::child ? start_child_channel(name_, job) : start_thread_channel(std::move(job));
    is_reaped_ = channel_->reaped_flag();
    return Json();
  });
}

Worker::Worker(Worker&&) noexcept = default;
Worker& Worker::operator=(Worker&&) noexcept = default;
Worker::~Worker() = default;

void Worker::send(Json message) {
  if (channel_) channel_->send(std::move(message));
}

std::optional<Json> Worker::receive(Deadline until) {
  auto received = channel_ ? channel_->receive(until) : std::nullopt;
  if (!received) return std::nullopt;
  if (!received->is_result) return std::move(*received->content);
  result_ = std::move(received->content);
  channel_.reset();
  return std::nullopt;
}

std::optional<Result<Json>> Worker::result() const {
  if (channel_) return std::nullopt;
  return result_;
}

std::optional<Result<Json>> Worker::poll(Deadline until, const OnMessage& on_message) {
  // A job that sends faster than it is heard must not keep the caller here forever.
  constexpr int most_late_messages = 64;
  for (int late_messages = 0; late_messages < most_late_messages;) {
    const auto message = receive(until);
    if (!message) break;
    if (on_message) on_message(*message);
    if (std::chrono::steady_clock::now() > until) ++late_messages;
  }
  return result();
}

Result<Json> Worker::wait(Deadline deadline, const OnMessage& on_message) {
  if (poll(deadline, on_message)) stop_and_wait();
  stop();
  return result_;
}

void Worker::stop() {
  if (!channel_) return;
  channel_.reset();
  result_ = timed_out(name_);
}

void Worker::stop_and_wait(Deadline until) {
  stop();
  while (is_reaped_ && !*is_reaped_ && std::chrono::steady_clock::now() < until) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

int Worker::descriptor() const { return channel_ ? channel_->descriptor() : -1; }

}  // namespace gpuscope::os
