#pragma once

#include <array>
#include <gpuscope/reserve.hpp>
#include <map>

#include "features/top/drawing.hpp"
#include "features/top/gauges.hpp"

namespace gpuscope::top {

/// What the view needs to have read.
[[nodiscard]] Request request_for(Selection selection);

/// The latest sample, and the history of the gauges.
class Scene {
 public:
  using History = std::array<Trace, std::size(gauges)>;

  explicit Scene(std::chrono::nanoseconds between_samples) : interval(between_samples) {}
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  void record(Machine sample);

  /// Nothing until the first sample.
  [[nodiscard]] const std::optional<Machine>& machine() const { return machine_; }
  /// Each GPU, followed by its MIG instances.
  [[nodiscard]] const std::vector<const Gpu*>& rows() const { return rows_; }
  [[nodiscard]] const History& history_of(const Gpu& row) const { return histories_.at(row.label()); }

  const std::chrono::nanoseconds interval;
  std::vector<Holder> holders;
  std::string trouble;  ///< Why the latest sample failed

 private:
  std::optional<Machine> machine_;
  std::vector<const Gpu*> rows_;
  std::map<std::string, History> histories_;
};

}  // namespace gpuscope::top
