#include "sources/nvidia/nvml/activity.hpp"

#include <cmath>
#include <thread>

namespace gpuscope::nvml {
namespace {

constexpr std::chrono::milliseconds shortest_window(101);
constexpr std::chrono::minutes longest_window(2);
constexpr FieldId graphics_field = field("activity.graphics");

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

const Gpu& ActivityMeter::finish(Device device, const FieldSet& wanted, std::chrono::nanoseconds max_age) {
  if (!sampled_) return figures_;
  Status status = has_window_ && Clock::now() - *sampled_ < shortest_window ? SUCCESS : take_next_sample(device);
  FieldSet cheap = wanted;
  cheap.remove(graphics_field);
  if (status == SUCCESS) status = compute(cheap);
  if (status == SUCCESS && wanted.contains(graphics_field)) status = compute_graphics(max_age);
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

// The driver spins for 1.5 ms on this one, and for 4 ms when a job saturates the memory; the others take 0.02 together.
// It lies between activity.sm and 100, so while most SMs stay equally busy it has nothing new to tell.
Status ActivityMeter::compute_graphics(std::chrono::nanoseconds max_age) {
  constexpr double most_sms = 75;
  constexpr double equally = 2;
  if (figures_.reading(graphics_field) != no_reading(Reason::not_recorded)) return SUCCESS;
  const double sm = figures_.get<"activity.sm">().value_or(0);
  if (last_graphics_ && Clock::now() - last_graphics_->computed < max_age && sm >= most_sms &&
      std::abs(sm - last_graphics_->sm) <= equally) {
    figures_.set(graphics_field, last_graphics_->value);
    return SUCCESS;
  }
  last_graphics_.reset();
  const Status status = compute({graphics_field});
  if (const auto value = figures_.get<"activity.graphics">()) last_graphics_ = {*value, sm, Clock::now()};
  return status;
}

void ActivityMeter::fail(Status status) {
  sampled_.reset();
  for (const ActivityRow& row : activity_rows) figures_.set(row.id, no_reading(reason_for(status)));
}

}  // namespace gpuscope::nvml
