#include "sources/nvidia/nvml/activity.hpp"

#include <cmath>
#include <thread>

namespace gpuscope::nvml {
namespace {

constexpr std::chrono::milliseconds shortest_window(101);
constexpr std::chrono::minutes longest_window(2);

Reading<Value> activity_value(const ActivityRow& row, const GpmMetrics::Metric& metric) {
  if (metric.nvmlReturn != SUCCESS) return no_reading(reason_for(metric.nvmlReturn));
  if (std::isnan(metric.value) || std::abs(metric.value) > 1e9) return no_reading(Reason::implausible);
  if (describe(row.id).kind.type == Type::real) return std::round(metric.value * 100) / 100;
  return std::int64_t{std::llround(metric.value * row.scale)};
}

}  // namespace

ActivityMeter::~ActivityMeter() {
  for (GpmSample sample : {earlier_, later_}) {
    if (sample != nullptr) api_->nvmlGpmSampleFree(sample);
  }
}

void ActivityMeter::begin(Device device) {
  if (sampled_ && Clock::now() - *sampled_ < longest_window) return;
  has_window_ = false;
  const Status status = take_first_sample(device);
  sampled_ = Clock::now();
  if (status != SUCCESS) fail(status);
}

const Gpu& ActivityMeter::finish(Device device, const FieldSet& wanted) {
  if (!sampled_) return figures_;
  Status status = has_window_ && Clock::now() - *sampled_ < shortest_window ? SUCCESS : take_next_sample(device);
  if (status == SUCCESS) status = compute(wanted);
  if (status != SUCCESS) fail(status);
  return figures_;
}

Status ActivityMeter::take_sample(Device device, GpmSample sample) const {
  return gpu_instance_ ? api_->nvmlGpmMigSampleGet(device, *gpu_instance_, sample)
                       : api_->nvmlGpmSampleGet(device, sample);
}

Status ActivityMeter::take_first_sample(Device device) {
  GpmSupport support{};
  Status status = api_->nvmlGpmQueryDeviceSupport(device, &support);
  if (status == SUCCESS && support.isSupportedDevice == 0) status = ERROR_NOT_SUPPORTED;
  for (GpmSample* sample : {&earlier_, &later_}) {
    if (status == SUCCESS && *sample == nullptr) status = api_->nvmlGpmSampleAlloc(sample);
  }
  return status == SUCCESS ? take_sample(device, later_) : status;
}

Status ActivityMeter::take_next_sample(Device device) {
  std::this_thread::sleep_until(sampled_.value_or(Clock::time_point()) + shortest_window);
  std::swap(earlier_, later_);
  const Status status = take_sample(device, later_);
  sampled_ = Clock::now();
  has_window_ = true;
  figures_ = Gpu();
  return status;
}

// No more than is wanted: activity.graphics takes the driver 1.5 ms, and all the others together 0.02.
Status ActivityMeter::compute(const FieldSet& wanted) {
  std::vector<ActivityRow> rows;
  std::ranges::copy_if(activity_rows, std::back_inserter(rows), [&](const ActivityRow& row) {
    return wanted.contains(row.id) && figures_.reading(row.id) == no_reading(Reason::not_recorded);
  });
  if (rows.empty()) return SUCCESS;
  GpmMetrics metrics{.numMetrics = static_cast<unsigned>(rows.size()), .sample1 = earlier_, .sample2 = later_};
  for (std::size_t i = 0; i < rows.size(); ++i) metrics.metrics[i].metricId = rows[i].metric;
  if (const Status status = api_->nvmlGpmMetricsGet(&metrics); status != SUCCESS) return status;
  for (std::size_t i = 0; i < rows.size(); ++i) figures_.set(rows[i].id, activity_value(rows[i], metrics.metrics[i]));
  return SUCCESS;
}

void ActivityMeter::fail(Status status) {
  sampled_.reset();
  for (const ActivityRow& row : activity_rows) figures_.set(row.id, no_reading(reason_for(status)));
}

}  // namespace gpuscope::nvml
