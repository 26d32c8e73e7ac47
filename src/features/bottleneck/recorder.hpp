#pragma once

#include <gpuscope/bottleneck.hpp>

#include "features/bottleneck/host_watch.hpp"
#include "system/monitor.hpp"

namespace gpuscope::bottleneck {

/// Fills a trace from the live machine. Around a command it reads the driver in a child, so that a crash there cannot
/// touch the command.
class Recorder {
 public:
  /// Opens the driver, and settles which GPUs are watched.
  [[nodiscard]] static Result<Recorder> start(const System& system, const BottleneckOptions& options,
                                              Trace::Subject subject);

  [[nodiscard]] Monitor::Clock::time_point due() const;
  /// Takes a sample now. One that the driver fails has no readings.
  void sample();
  /// Takes each when it is due.
  void record_for(std::chrono::nanoseconds duration);

  [[nodiscard]] const Trace& trace() const { return trace_; }

 private:
  Recorder(const System& system, Request sampled, Request surveyed, Trace::Subject subject);

  [[nodiscard]] Result<Machine> survey();
  void note_tenants(const Machine& machine);

  System system_;
  Request survey_request_;
  Monitor monitor_;
  HostWatch host_;
  Trace trace_;
  std::vector<std::vector<Tenant>> tenants_;  ///< Of each unit, at the last survey
  Monitor::Clock::time_point started_;
  Monitor::Clock::time_point surveyed_;
  double last_time_ = 0;
  // Of any GPU, in the last sample.
  bool was_busy_ = false;
  bool was_memory_busy_ = false;
};

/// Saves the trace, unless the path is empty.
[[nodiscard]] Result<void> save_trace(const Trace& trace, const std::string& path);

}  // namespace gpuscope::bottleneck
