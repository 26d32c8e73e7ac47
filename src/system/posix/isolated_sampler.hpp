#pragma once

#include <gpuscope/sampler.hpp>

#include "os/worker.hpp"

namespace gpuscope {

/// A Sampler that reads the live machine in a child process, so that a driver that crashes takes nothing else with it.
/// The sample that a crash strikes is an error, and the next starts a new child. Use it from one thread.
class IsolatedSampler {
 public:
  /// The system must not have been asked anything yet. `occasional` is for what costs too much to read every time.
  IsolatedSampler(System system, Request request, std::chrono::nanoseconds interval, Request occasional = {});

  [[nodiscard]] Sampler::Clock::time_point due() const { return due_; }
  [[nodiscard]] Result<Machine> sample() { return ask(Question::sample); }
  [[nodiscard]] Result<Machine> read_occasional() { return ask(Question::occasional); }

 private:
  enum class Question { sample, occasional };
  struct Mailbox;

  [[nodiscard]] Result<Machine> ask(Question question);
  [[nodiscard]] Result<Machine> read_here(Question question);
  [[nodiscard]] Result<Machine> read_in_child(Question question);
  [[nodiscard]] Result<void> start_child();

  System system_;
  Sampler sampler_;
  Request occasional_;
  std::chrono::nanoseconds interval_;
  Sampler::Clock::time_point due_ = Sampler::Clock::now();
  std::shared_ptr<Mailbox> mailbox_;
  std::optional<os::Worker> child_;
};

}  // namespace gpuscope
