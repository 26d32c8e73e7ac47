#include "base/text.hpp"
#include "model/cuda_releases.hpp"
#include "model/names.hpp"
#include "model/products.hpp"
#include "model/values.hpp"
#include "sources/recorded/pasted/paste.hpp"

namespace gpuscope::pasted {
namespace {

struct Sum {
  FieldId result, first, second;
};

// What NVML counts as one, and newer dumps give only in parts. A sum may use those above it.
#define GPUSCOPE_SUM(prefix, result, first, second) \
  Sum { field(prefix result), field(prefix first), field(prefix second) }
constexpr Sum sums[] = {GPUSCOPE_SUM("ecc.errors.uncorrected.volatile.", "sram", "sram.parity", "sram.secded"),
                        GPUSCOPE_SUM("ecc.errors.uncorrected.aggregate.", "sram", "sram.parity", "sram.secded"),
                        GPUSCOPE_SUM("ecc.errors.uncorrected.volatile.", "total", "sram", "dram"),
                        GPUSCOPE_SUM("ecc.errors.uncorrected.aggregate.", "total", "sram", "dram"),
                        GPUSCOPE_SUM("ecc.errors.corrected.volatile.", "total", "sram", "dram"),
                        GPUSCOPE_SUM("ecc.errors.corrected.aggregate.", "total", "sram", "dram")};

Reading<Value> sum_of(const Reading<std::int64_t>& a, const Reading<std::int64_t>& b) {
  if (!a) return no_reading(a.error());
  if (!b) return no_reading(b.error());
  std::int64_t sum = 0;
  if (__builtin_add_overflow(*a, *b, &sum)) return no_reading(Reason::implausible);
  return sum;
}

void add_sums(Gpu& gpu) {
  for (const auto& [result, first, second] : sums) {
    const auto a = as<std::int64_t>(gpu.reading(first));
    const auto b = as<std::int64_t>(gpu.reading(second));
    const auto total = as<std::int64_t>(gpu.reading(result));
    const auto least = as<std::int64_t>(sum_of(a.value_or(0), b.value_or(0)));
    if (least && *least > total.value_or(0)) {
      // The total may be an earlier table's, and grep may have cut a part.
      gpu.set(result, *least);
      if (!a || !b) gpu.inferred.push_back(result);
    } else if (!total && a != no_reading(Reason::not_recorded)) {
      gpu.set(result, sum_of(a, b));
    }
  }
}

constexpr FieldId events_by_bit[] = {field("clocks_event_reasons.gpu_idle"),
                                     field("clocks_event_reasons.applications_clocks_setting"),
                                     field("clocks_event_reasons.sw_power_cap"),
                                     field("clocks_event_reasons.hw_slowdown"),
                                     field("clocks_event_reasons.sync_boost"),
                                     field("clocks_event_reasons.sw_thermal_slowdown"),
                                     field("clocks_event_reasons.hw_thermal_slowdown"),
                                     field("clocks_event_reasons.hw_power_brake_slowdown")};

void add_event_mask(Gpu& gpu) {
  unsigned mask = 0;
  for (std::size_t bit = 0; bit < std::size(events_by_bit); ++bit) {
    if (gpu.reading(events_by_bit[bit]) == Value(true)) mask |= 1U << bit;
  }
  if (gpu.reading(events_by_bit[0]) && !gpu.get<"clocks_event_reasons.active">())
    gpu.set(field("clocks_event_reasons.active"), event_mask_text(mask));
}

void add_capability(Gpu& gpu) {
  if (gpu.get<"compute_cap">()) return;
  const auto capability = infer_capability(gpu.get<"pci.device_id">().value_or(""), gpu.get<"name">().value_or(""));
  if (!capability) return;
  gpu.set(field("compute_cap"), capability->version());
  gpu.inferred.push_back(field("compute_cap"));
}

// A query, or the table of a driver before 410, gives only the driver's version.
void add_cuda_version(Gpu& gpu) {
  const auto driver = gpu.get<"driver_version">();
  const auto cuda = driver && !gpu.get<"cuda_version">() ? cuda_of_driver(*driver) : std::nullopt;
  if (!cuda) return;
  gpu.set(field("cuda_version"), *cuda);
  gpu.inferred.push_back(field("cuda_version"));
}

// The same signs as on the live machine: the GPU says that it is lost, or fails both of two basic calls.
// One that names its fix has answered.
State state_from_readings(const Gpu& gpu) {
  const auto is_lost = [](const Gpu::Entry& entry) { return entry.reading == no_reading(Reason::gpu_lost); };
  if (std::ranges::any_of(gpu.entries(), is_lost)) return State::lost;
  const auto failed = no_reading(Reason::driver_error);
  const bool fails_both = gpu.get<"memory.used">() == failed && gpu.get<"pstate">() == failed;
  return fails_both && gpu.get<"gpu_recovery_action">().value_or("none") == "none" ? State::lost : State::ok;
}

void add_state(Gpu& gpu, const FieldSet& wanted) {
  if (gpu.answers()) gpu.set_state(state_from_readings(gpu));
  const auto reason = reason_for_state(gpu);
  if (!reason) return;
  for (const FieldId id : wanted.ids()) {
    const bool moves = describe(id).changes != Changes::fixed && id != field("mig.index");
    if (moves && gpu.reading(id) == no_reading(Reason::not_recorded)) gpu.set(id, no_reading(*reason));
  }
  if (!gpu.processes) gpu.processes = no_reading(*reason);
}

void inherit(Gpu& instance, const Gpu& gpu) {
  for (const FieldId id : {field("index"), field("state"), field("name"), field("compute_cap"), field("pci.bus_id"),
                           field("driver_version"), field("cuda_version"), field("compute_mode")}) {
    instance.set(id, gpu.reading(id));
  }
  instance.inferred = gpu.inferred;
  instance.processes = gpu.processes;
  if (!instance.processes) return;
  std::erase_if(*instance.processes, [&](const Process& process) {
    return process.gpu_instance != instance.get<"mig.gpu_instance">().value_or(-1) ||
           process.compute_instance != instance.get<"mig.compute_instance">().value_or(-1);
  });
}

// So that a fleet of dumps takes no more memory than one of snapshots.
Gpu with_only(Gpu gpu, const FieldSet& wanted) {
  Gpu kept;
  for (const auto& [id, reading] : gpu.entries()) {
    if (wanted.contains(id) || id == field("index") || id == field("mig.index")) kept.set(id, reading);
  }
  kept.inferred = std::move(gpu.inferred);
  kept.processes = std::move(gpu.processes);
  kept.links = std::move(gpu.links);
  kept.peers = std::move(gpu.peers);
  for (Gpu& instance : gpu.instances) kept.instances.push_back(with_only(std::move(instance), wanted));
  return kept;
}

}  // namespace

void add_event_flags(Gpu& gpu) {
  const auto mask = parse_hex(gpu.get<"clocks_event_reasons.active">().value_or(""));
  for (std::size_t bit = 0; mask && bit < std::size(events_by_bit); ++bit) {
    if (!gpu.reading(events_by_bit[bit])) gpu.set(events_by_bit[bit], (*mask >> bit & 1) != 0);
  }
}

Gpu completed(Gpu gpu, const FieldSet& wanted, const Lists& lists) {
  add_state(gpu, wanted);
  add_capability(gpu);
  add_cuda_version(gpu);
  add_sums(gpu);
  add_event_mask(gpu);
  if (!lists.processes && !lists.owners) gpu.processes = no_reading(Reason::not_recorded);
  if (!lists.instances) gpu.instances.clear();
  for (Gpu& instance : gpu.instances) inherit(instance, gpu);
  return with_only(std::move(gpu), wanted);
}

}  // namespace gpuscope::pasted
