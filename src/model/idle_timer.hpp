#pragma once

#include <gpuscope/gpu.hpp>
#include <map>

namespace gpuscope {

/// Tells how long each GPU has been held and idle, from one sample after another. Of the time before its first
/// sample it knows only what a server tells in `idle_time`, so what it says is a lower bound.
class IdleTimer {
 public:
  using Clock = std::chrono::steady_clock;

  /// What the samples must hold, beside Lists::owners.
  static constexpr FieldId fields[] = {field("utilization.gpu"), field("idle_time")};
  /// Percent. A process that only polls or logs keeps a GPU below this.
  static constexpr std::int64_t idle_below = 5;

  /// Each host is followed by itself, so one timer serves several.
  void add(const Machine& sample, Clock::time_point taken = Clock::now());

  /// As of the host's last sample. Zero for a held GPU that is working. Nothing for one that nobody holds, or whose
  /// load could not be read, as under MIG. It starts again when the GPU passes to other owners.
  [[nodiscard]] std::optional<std::chrono::duration<double>> idle_for(const Machine& machine, const Gpu& gpu) const;

 private:
  struct Hold {
    std::vector<Owner> owners;
    std::optional<Clock::time_point> idle_since;
    std::optional<std::chrono::duration<double>> idle_for;
  };
  std::map<std::string, std::map<std::string, Hold>> holds_;  ///< By host, then by the GPU's label
};

}  // namespace gpuscope
