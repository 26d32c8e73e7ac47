#pragma once

#include <chrono>
#include <gpuscope/gpu.hpp>

#include "sources/nvidia/driver/nvml.hpp"

namespace gpuscope::nvml {

struct ActivityRow {
  FieldId id;
  unsigned metric;
  double scale;
};

inline constexpr ActivityRow activity_rows[] = {
    {field("activity.graphics"), GPM_METRIC_GRAPHICS_UTIL, 1},
    {field("activity.sm"), GPM_METRIC_SM_UTIL, 1},
    {field("activity.occupancy"), GPM_METRIC_SM_OCCUPANCY, 1},
    {field("activity.tensor"), GPM_METRIC_ANY_TENSOR_UTIL, 1},
    {field("activity.dram"), GPM_METRIC_DRAM_BW_UTIL, 1},
    {field("pcie.tx"), GPM_METRIC_PCIE_TX_PER_SEC, 0x1p20},
    {field("pcie.rx"), GPM_METRIC_PCIE_RX_PER_SEC, 0x1p20},
};

/// One GPU's performance monitor (GPM). Its figures are means between two samples at least 100 ms apart.
class ActivityMeter {
 public:
  explicit ActivityMeter(std::shared_ptr<const Api> api) : api_(std::move(api)) {}
  ActivityMeter(const ActivityMeter&) = delete;
  ActivityMeter& operator=(const ActivityMeter&) = delete;
  ~ActivityMeter();

  /// Takes a first sample, unless the last measurement left a recent one.
  void begin(Device device);
  /// Each of activity_rows. The first call waits out the 100 ms; later ones repeat their answer until it has passed.
  [[nodiscard]] const Gpu& finish(Device device);

 private:
  using Clock = std::chrono::steady_clock;

  Status take_first_sample(Device device);
  Status measure(Device device);
  void fail(Status status);

  std::shared_ptr<const Api> api_;
  GpmSample earlier_ = nullptr;
  GpmSample later_ = nullptr;
  std::optional<Clock::time_point> sampled_;
  Gpu figures_;
};

}  // namespace gpuscope::nvml
