// The performance monitor.
#include "sources/nvidia/nvml/activity.hpp"
#include "model/values.hpp"
#include "nvml/call.hpp"

namespace gpuscope::nvml {

struct OpaqueGpmSample {
  Device device = nullptr;
  std::chrono::steady_clock::time_point taken;
};

}  // namespace gpuscope::nvml

namespace gpuscope::sim {

STAND_IN Status nvmlGpmQueryDeviceSupport(Device device, GpmSupport* support) {
  return serve(
      __func__, device,
      [&](const NvmlCall& call) {
        if (support->version != GPM_SUPPORT_VERSION) return ERROR_ARGUMENT_VERSION_MISMATCH;
        return give(&support->isSupportedDevice, call.gpu->get<"activity.sm">().has_value());
      },
      support);
}

STAND_IN Status nvmlGpmSampleAlloc(GpmSample* sample) {
  return serve(__func__, {}, [&](const NvmlCall&) { return give(sample, new OpaqueGpmSample); }, sample);
}

STAND_IN Status nvmlGpmSampleFree(GpmSample sample) {
  delete sample;
  return SUCCESS;
}

STAND_IN Status nvmlGpmSampleGet(Device device, GpmSample sample) {
  return serve(
      __func__, device,
      [&](const NvmlCall&) { return give(sample, OpaqueGpmSample{device, std::chrono::steady_clock::now()}); }, sample);
}

STAND_IN Status nvmlGpmMetricsGet(GpmMetrics* request) {
  if (request == nullptr || request->sample1 == nullptr || request->sample2 == nullptr) return ERROR_INVALID_ARGUMENT;
  return serve(__func__, request->sample2->device, [&](const NvmlCall& call) {
    // nvml.h asks for more than 100 ms between the samples.
    const bool too_close = request->sample2->taken - request->sample1->taken <= std::chrono::milliseconds(100);
    if (too_close || request->numMetrics > GPM_METRIC_MAX) return ERROR_INVALID_ARGUMENT;
    for (auto& metric : std::span(request->metrics).first(request->numMetrics)) {
      const auto* row = std::ranges::find(activity_rows, metric.metricId, &ActivityRow::metric);
      const auto reading =
          row == std::end(activity_rows) ? no_reading(Reason::not_supported) : call.gpu->reading(row->id);
      metric.nvmlReturn = reading ? SUCCESS : status_for(reading.error());
      metric.value = reading ? *number_in(*reading) / row->scale : 0;
    }
    return SUCCESS;
  });
}

}  // namespace gpuscope::sim
