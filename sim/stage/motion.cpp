#include "stage/motion.hpp"

#include <cmath>

#include "base/units.hpp"
#include "model/values.hpp"

namespace gpuscope::stage {
namespace {

/// A reading of a working GPU dips by up to this share of its recorded value.
struct Swing {
  FieldId id;
  double depth;
};
constexpr double power_depth = 0.3;
constexpr double load_depth = 0.35;
constexpr Swing swings[] = {{field("utilization.gpu"), load_depth},
                            {field("utilization.memory"), 0.5},
                            {field("activity.graphics"), load_depth},
                            {field("activity.sm"), 0.4},
                            {field("activity.tensor"), 0.6},
                            {field("activity.dram"), 0.5},
                            {field("temperature.gpu"), 0.08},
                            {field("power.draw"), power_depth},
                            {field("power.draw.average"), power_depth},
                            {field("power.draw.instant"), power_depth}};

/// Between 0 and 1: a quick wave for the steps of a job on a slow one for its epochs.
struct Dip {
  double quick;  ///< Radians a second
  double slow;

  [[nodiscard]] double at(double time) const {
    return 0.5 - 0.15 * std::cos(quick * time) - 0.35 * std::cos(slow * time);
  }
  [[nodiscard]] double integral_to(double time) const {
    return 0.5 * time - 0.15 * std::sin(quick * time) / quick - 0.35 * std::sin(slow * time) / slow;
  }
};

void move_gpu(Gpu& gpu, double seconds) {
  const auto index = static_cast<double>(gpu.get<"index">().value_or(0));
  const Dip dip{.quick = 1.1 + 0.13 * index, .slow = 0.17 + 0.03 * index};
  const bool works = gpu.get<"utilization.gpu">().value_or(0) > 0;
  const auto watts = gpu.get<"power.draw">();
  if (const auto joules = gpu.get<"energy">(); joules && watts) {
    gpu.set(field("energy"), *joules + *watts * (seconds - (works ? power_depth * dip.integral_to(seconds) : 0)));
  }
  if (!works) return;
  for (const auto& [id, depth] : swings) {
    const auto recorded = gpu.reading(id);
    if (!recorded) continue;
    const double now = *number_in(*recorded) * (1 - depth * dip.at(seconds));
    gpu.set(id, describe(id).kind.type == Type::integer ? Value(std::int64_t{std::llround(now)}) : Value(now));
  }
  if (!gpu.processes) return;
  for (Process& process : *gpu.processes) {
    if (process.load)
      process.load = std::llround(static_cast<double>(*process.load) * (1 - load_depth * dip.at(seconds)));
  }
}

}  // namespace

bool moves(const Machine& machine) { return machine.host.starts_with("h100x8-busy"); }

void bring_to_present(Machine& machine) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const auto since_taken = now - parse_timestamp(machine.taken_at).value_or(now);
  machine.taken_at = timestamp(now);
  for (Gpu& gpu : machine.gpus) {
    if (!gpu.processes) continue;
    for (Process& process : *gpu.processes) {
      if (const auto started = parse_timestamp(process.started_at))
        process.started_at = timestamp(*started + since_taken);
    }
  }
}

void move_readings(Machine& machine) {
  const auto taken = parse_timestamp(machine.taken_at);
  if (!taken) return;
  const std::chrono::duration<double> elapsed = std::chrono::system_clock::now() - *taken;
  for (Gpu& gpu : machine.gpus) move_gpu(gpu, std::max(elapsed.count(), 0.0));
}

}  // namespace gpuscope::stage
