#include <cmath>

#include "base/nth_lowest.hpp"
#include "features/bottleneck/evidence.hpp"
#include "health/activity.hpp"
#include "model/pcie.hpp"
#include "model/values.hpp"

namespace gpuscope::bottleneck {
namespace {

// The bits of nvmlDeviceGetCurrentClocksEventReasons.
enum ClockReason : unsigned {
  applications_clocks = 0x2,
  power_cap = 0x4,
  hardware_slowdown = 0x8,
  thermal_slowdowns = 0x20 | 0x40,
  power_brake_slowdown = 0x80,
};

double fact(const Gpu& gpu, FieldId id) {
  const auto reading = gpu.reading(id);
  return reading ? number_in(*reading).value_or(unmeasured) : unmeasured;
}

class GpuSeries {
 public:
  GpuSeries(std::size_t unit, const Stretch& stretch) : unit_(unit), stretch_(stretch) {}

  using Figure = double (GpuSample::*)() const;

  [[nodiscard]] double mean(Figure figure) const {
    Mean mean;
    for (const Sample* sample : stretch_) mean.add((sample->gpus[unit_].*figure)(), sample->seconds);
    return mean.value();
  }
  template <FieldName name>
  [[nodiscard]] double mean() const {
    return mean(&GpuSample::get<name>);
  }

  [[nodiscard]] std::pair<double, double> range(Figure figure) const {
    std::pair extremes{unmeasured, unmeasured};
    for (const Sample* sample : stretch_) {
      const double value = (sample->gpus[unit_].*figure)();
      extremes = {std::fmin(extremes.first, value), std::fmax(extremes.second, value)};
    }
    return extremes;
  }
  /// How far a figure's highest value lies above its lower quartile.
  [[nodiscard]] double spread(Figure figure) const { return range(figure).second - lower_quartile(figure); }
  [[nodiscard]] double lower_quartile(Figure figure) const {
    std::vector<double> values;
    for (const Sample* sample : stretch_) {
      if (const double value = (sample->gpus[unit_].*figure)(); !std::isnan(value)) values.push_back(value);
    }
    return values.empty() ? unmeasured : nth_lowest(values, values.size() / 4);
  }

  [[nodiscard]] double mean_while_busy(const std::function<double(const GpuSample&)>& figure) const {
    Mean mean;
    for (const Sample* sample : stretch_)
      mean.add(figure(sample->gpus[unit_]), sample->seconds * sample->gpus[unit_].busy());
    return mean.value();
  }
  /// Percent of the busy time.
  [[nodiscard]] double held_by(unsigned reasons) const {
    return mean_while_busy([&](const GpuSample& gpu) {
      const double mask = gpu.get<"clocks_event_reasons.active">();
      if (std::isnan(mask)) return unmeasured;
      return (std::llround(mask) & reasons) != 0 ? 100.0 : 0.0;
    });
  }

 private:
  std::size_t unit_;
  const Stretch& stretch_;
};

// Any card that works hard enough reaches its default power limit, so that is no slowdown.
Slowdown slowdown_of(const GpuSeries& series, const Gpu& facts) {
  constexpr double most_of_the_time = 50;
  const bool is_limit_lowered = health::power_limit_ratio(facts) < 0.9;
  if (series.held_by(thermal_slowdowns) >= most_of_the_time) return Slowdown::heat;
  if (series.held_by(power_brake_slowdown) >= most_of_the_time) return Slowdown::power_brake;
  if (series.held_by(hardware_slowdown) >= most_of_the_time) return Slowdown::hardware;
  if (series.held_by(power_cap) >= most_of_the_time)
    return is_limit_lowered ? Slowdown::lowered_power_limit : Slowdown::none;
  return series.held_by(applications_clocks) >= most_of_the_time ? Slowdown::clock_setting : Slowdown::none;
}

double pcie_capacity_of(const Gpu& facts) {
  const auto generation = facts.get<"pcie.link.gen.max">();
  const auto lanes = facts.get<"pcie.link.width.max">();
  // A GPU on one lane, as in a Grace Hopper or a GB10, reaches the host's memory in another way.
  return generation && lanes.value_or(0) > 1 ? 1e9 * pcie_speed(*generation, *lanes) : unmeasured;
}

}  // namespace

void Mean::add(double value, double weight) {
  if (std::isnan(value) || !(weight > 0)) return;
  sum_ += value * weight;
  weight_ += weight;
}

double GpuEvidence::while_busy(double share) const {
  return busy > 0 ? std::min(100 * share / busy, 100.0) : unmeasured;
}

double GpuEvidence::arithmetic() const {
  return std::fmax(std::fmax(tensor, integer), std::fmax(fp64, std::fmax(fp32, fp16)));
}

double GpuEvidence::pcie_share() const { return 100 * std::fmax(pcie_rx, pcie_tx) / pcie_capacity; }

GpuEvidence gpu_evidence(const Gpu& facts, std::size_t unit, const Stretch& stretch) {
  const GpuSeries series(unit, stretch);
  const auto [least_busy, most_busy] = series.range(&GpuSample::busy);
  GpuEvidence gpu{
      .has_tensor_cores = facts.get<"compute_cap">().value_or(Version(7, 0)) >= Version(7, 0),
      .busy = series.mean(&GpuSample::busy),
      .least_busy = least_busy,
      .most_busy = most_busy,
      .utilization = series.mean<"utilization.gpu">(),
      .memory_utilization = series.mean<"utilization.memory">(),
      .sm = series.mean<"activity.sm">(),
      .sm_count = fact(facts, field("sm.count")),
      .occupancy = series.mean<"activity.occupancy">(),
      .resident_sm = series.lower_quartile(&GpuSample::get<"activity.sm">),
      .residency_spread = std::fmax(series.spread(&GpuSample::get<"activity.sm">),
                                    series.spread(&GpuSample::get<"activity.occupancy">)),
      .tensor = series.mean<"activity.tensor">(),
      .fp64 = series.mean<"activity.fp64">(),
      .fp32 = series.mean<"activity.fp32">(),
      .fp16 = series.mean<"activity.fp16">(),
      .integer = series.mean<"activity.integer">(),
      .dram = series.mean<"activity.dram">(),
      .pcie_rx = series.mean<"pcie.rx">(),
      .pcie_tx = series.mean<"pcie.tx">(),
      .pcie_capacity = pcie_capacity_of(facts),
      .nvlink = series.mean<"nvlink.rx">() + series.mean<"nvlink.tx">(),
      .power = series.mean<"power.draw">(),
      .power_limit = std::fmax(fact(facts, field("enforced.power.limit")), fact(facts, field("power.default_limit"))),
      .clock = series.mean_while_busy(&GpuSample::get<"clocks.sm">),
      .peak_clock = fact(facts, field("clocks.max.sm")),
      .power_capped = series.held_by(power_cap),
      .slowdown = slowdown_of(series, facts)};
  gpu.has_gpm = !std::isnan(gpu.sm + gpu.dram + gpu.tensor);
  gpu.memory_bandwidth = gpu.dram / 100 * fact(facts, field("memory.bandwidth"));
  for (const Sample* sample : stretch) gpu.seconds += std::isnan(sample->gpus[unit].busy()) ? 0 : sample->seconds;
  return gpu;
}

}  // namespace gpuscope::bottleneck
