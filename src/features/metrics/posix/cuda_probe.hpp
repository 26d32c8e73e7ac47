#pragma once

#include <future>
#include <gpuscope/system.hpp>

#include "model/installation.hpp"

namespace gpuscope::serve {

/// Starts CUDA in a child process from time to time, beside the sampling. NVML cannot see a stub or a wrong libcuda,
/// or an nvidia-uvm that has gone stale.
class CudaProbe {
 public:
  /// The first probe starts at once.
  CudaProbe(Options options, std::chrono::nanoseconds interval);

  /// Until the probe that is running has ended.
  void wait() const;
  /// Judges the sample again with the outcome of the last probe, if there is one yet. Starts the next when it is due.
  void add_outcome(Machine& sample, std::span<const std::string> ignored);

 private:
  void start();

  Options options_;
  std::chrono::nanoseconds interval_;
  std::chrono::steady_clock::time_point due_;
  std::future<Startup> running_;
  Startup outcome_;
};

}  // namespace gpuscope::serve
