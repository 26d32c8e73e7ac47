#pragma once

#include <chrono>
#include <gpuscope/gpu.hpp>

#include "model/field_set.hpp"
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
    {field("activity.fp64"), GPM_METRIC_FP64_UTIL, 1},
    {field("activity.fp32"), GPM_METRIC_FP32_UTIL, 1},
    {field("activity.fp16"), GPM_METRIC_FP16_UTIL, 1},
    {field("activity.integer"), GPM_METRIC_INTEGER_UTIL, 1},
    {field("activity.hmma"), GPM_METRIC_HMMA_TENSOR_UTIL, 1},
    {field("activity.imma"), GPM_METRIC_IMMA_TENSOR_UTIL, 1},
    {field("activity.dfma"), GPM_METRIC_DFMA_TENSOR_UTIL, 1},
    {field("nvlink.tx"), GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC, 0x1p20},
    {field("nvlink.rx"), GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC, 0x1p20},
    {field("pcie.tx"), GPM_METRIC_PCIE_TX_PER_SEC, 0x1p20},
    {field("pcie.rx"), GPM_METRIC_PCIE_RX_PER_SEC, 0x1p20},
};

/// The performance monitor (GPM) of a GPU, or of one of its MIG GPU instances. Its figures are means between two
/// samples at least 100 ms apart. Either way, it is given the handle of the whole GPU.
class ActivityMeter {
 public:
  explicit ActivityMeter(std::shared_ptr<const Api> api, std::optional<unsigned> gpu_instance = {})
      : api_(std::move(api)), gpu_instance_(gpu_instance) {}
  ActivityMeter(const ActivityMeter&) = delete;
  ActivityMeter& operator=(const ActivityMeter&) = delete;
  ~ActivityMeter();

  /// Takes a first sample, unless the last measurement left a recent one.
  void begin(Device device);
  /// At least those of activity_rows that are wanted. The first call waits out the 100 ms; later ones answer from the
  /// same two samples until it has passed. `max_age` is the Request's.
  [[nodiscard]] const Gpu& finish(Device device, const FieldSet& wanted, std::chrono::nanoseconds max_age);

 private:
  using Clock = std::chrono::steady_clock;

  Status take_sample(Device device, GpmSample sample) const;
  Status take_first_sample(Device device);
  Status take_next_sample(Device device);
  Status compute(const FieldSet& wanted);
  Status compute_graphics(std::chrono::nanoseconds max_age);
  void fail(Status status);

  std::shared_ptr<const Api> api_;
  std::optional<unsigned> gpu_instance_;
  GpmSample earlier_ = nullptr;
  GpmSample later_ = nullptr;
  std::optional<Clock::time_point> sampled_;  ///< When `later_` was taken
  bool has_window_ = false;                   ///< `earlier_` was taken too
  Gpu figures_;

  struct Graphics {
    double value;
    double sm;  ///< activity.sm of the same window
    Clock::time_point computed;
  };
  std::optional<Graphics> last_graphics_;
};

}  // namespace gpuscope::nvml
