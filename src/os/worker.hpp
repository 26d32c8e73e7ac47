#pragma once

#include <atomic>
#include <functional>
#include <gpuscope/result.hpp>
#include <memory>

#include "base/json.hpp"
#include "os/deadline_thread.hpp"

namespace gpuscope::os {

/// Runs a job that may hang, crash or start CUDA, so that this process stays as it was. The job must own all that it
/// touches. Its own Error comes back whole; a crash is driver_failed, a kill from outside system, and a missed
/// deadline timed_out.
class Worker {
 public:
  /// The job's end of the line. os/messages.hpp makes the messages of both ends.
  class Parent {
   public:
    virtual ~Parent() = default;
    /// False once nobody listens, which is how a job on a thread learns that it should end.
    virtual bool send(Json message) = 0;
    /// Nothing if no message has come by then, or the parent has gone.
    [[nodiscard]] virtual std::optional<Json> receive(Deadline until = Deadline::max()) = 0;
  };
  using Job = std::function<Result<Json>(Parent& parent)>;
  using OnMessage = std::function<void(const Json& message)>;

  enum class Place {
    child,   ///< A forked process, which dies with the thread that starts it. Windows cannot fork, and takes a thread
    thread,  ///< For CUDA work in a process that has started CUDA, whose children cannot use it
  };

  /// `name` is the subject of messages, as in "CUDA did not answer in time".
  Worker(std::string name, Job job, Place place = Place::child);
  Worker(Worker&&) noexcept;
  Worker& operator=(Worker&&) noexcept;
  /// Kills a child or leaves a thread behind. It never waits: a process stuck in the driver ignores even SIGKILL.
  ~Worker();

  /// For short messages, which the job takes in order. One to a job that has ended is dropped.
  void send(Json message);
  /// The job's next message. Nothing if none has come by then, or the job has ended.
  [[nodiscard]] std::optional<Json> receive(Deadline until);
  /// Nothing until `receive` has seen the job end.
  [[nodiscard]] std::optional<Result<Json>> result() const;

  /// Hands on messages until the job ends, and then gives its result. Nothing if it is still running at `until`.
  [[nodiscard]] std::optional<Result<Json>> poll(Deadline until, const OnMessage& on_message = {});
  /// The same, but a job that is late is stopped. One that has ended is waited for as in `stop_and_wait`, so that no
  /// later reading shows it.
  [[nodiscard]] Result<Json> wait(Deadline deadline, const OnMessage& on_message = {});

  /// Kills a child or leaves a thread behind, as the destructor does.
  void stop();
  /// Stops the job, and waits until its process is gone, or until then. A process holds its GPU memory until it is
  /// gone, which is some time after its result.
  void stop_and_wait(Deadline until = deadline_after(std::chrono::seconds(2)));

  /// For an event loop: readable when there is something to receive. -1 unless a child is running.
  [[nodiscard]] int descriptor() const;
  /// How many children have been stopped and have not yet gone.
  [[nodiscard]] static int dying_children();

  class Channel;

 private:
  std::string name_;
  std::unique_ptr<Channel> channel_;  ///< Null once the job has ended
  Result<Json> result_;
  std::shared_ptr<const std::atomic<bool>> is_reaped_;  ///< Null unless the job has a process
};

}  // namespace gpuscope::os
