#pragma once

#include "system/sampling_child.hpp"

namespace gpuscope {

/// Reads again and again, on a schedule that does not drift: turns that a slow sample has missed are skipped. Every
/// command that repeats is built on it. A sample is a Fleet, and one machine is a fleet of one. One thread at a time.
class Monitor {
 public:
  using Clock = std::chrono::steady_clock;
  using Read = std::function<Fleet()>;

  /// Reads on the calling thread.
  Monitor(Read read, std::chrono::nanoseconds interval);
  /// Reads in a child, which dies with the thread that takes the samples.
  Monitor(SamplingChild::Setup child, std::chrono::nanoseconds interval);
  /// Reads the live machine in a child. The system must not have been asked anything yet.
  [[nodiscard]] static Monitor isolated(const System& system, Request request, std::chrono::nanoseconds interval,
                                        Request occasional = {});

  /// When the next sample should be taken.
  [[nodiscard]] Clock::time_point due() const { return due_; }
  /// Takes it now.
  [[nodiscard]] Fleet sample();
  /// Takes it when it is due, or at `latest` if that is sooner.
  [[nodiscard]] Fleet next(Clock::time_point latest = Clock::time_point::max());
  /// For a caller that has taken the first sample itself, at that time.
  void start_from(Clock::time_point first_sample);

  // The rest needs a child.

  /// Reads the occasional request now. The schedule is not affected.
  [[nodiscard]] Fleet read_occasional();
  /// For an event loop, in place of `next`. It never waits. Call it when the child's descriptor is readable, and at
  /// `poll_due`.
  [[nodiscard]] std::optional<Fleet> poll();
  [[nodiscard]] Clock::time_point poll_due() const { return child_->answer_due().value_or(due_); }
  /// Ends the child, and makes a sample by a new one due at once.
  void replace_child();
  [[nodiscard]] const SamplingChild& child() const { return *child_; }

 private:
  [[nodiscard]] Fleet ask_child(TakeSample question);
  void schedule_after(const Fleet& sample);

  Read read_;
  std::optional<SamplingChild> child_;
  std::chrono::nanoseconds interval_;
  Clock::time_point due_ = Clock::now();
  bool has_started_ = false;
};

/// The Request::max_age of a view or a server: what seldom changes is read for every fifth sample, and every 5 s.
[[nodiscard]] std::chrono::nanoseconds max_age_for(std::chrono::nanoseconds interval);

/// Reads one System. Once the driver has started, a GPU gets one interval to answer, but at least a second.
[[nodiscard]] Monitor::Read read_of_system(System system, Request request, std::chrono::nanoseconds interval);
/// The same `read`, but if one of its sources is standard input, which can be read only once, it repeats its first
/// answer.
[[nodiscard]] Monitor::Read keeping_standard_input(std::span<const std::string> sources, Monitor::Read read);

[[nodiscard]] Fleet fleet_of_one(Result<Machine> machine);
/// The reverse.
[[nodiscard]] Result<Machine> only_machine(Fleet fleet);

}  // namespace gpuscope
