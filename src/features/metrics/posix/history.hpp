#pragma once

#include "features/metrics/metrics.hpp"

namespace gpuscope::serve {

/// What the server remembers from sample to sample, and from one sampling process to the next. A GPU that stops
/// answering, or that the driver no longer counts, keeps its name and its Xid errors and loses every reading.
class History {
 public:
  using Clock = std::chrono::steady_clock;

  void add_sample(const Machine& machine, Clock::time_point taken);
  void add_xids(std::int64_t gpu, std::span<const std::int64_t> codes, std::chrono::system_clock::time_point seen);
  /// The last sample no longer tells of the present.
  void lose_driver();

  [[nodiscard]] const Observation& observation() const { return observation_; }
  [[nodiscard]] std::optional<Clock::time_point> last_sampled() const { return sampled_; }

 private:
  Observation observation_;
  std::size_t counted_ = 0;  ///< The GPUs of the last sample come first, and those that have gone after them
  std::optional<Clock::time_point> sampled_;
};

}  // namespace gpuscope::serve
