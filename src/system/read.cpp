#include "system/read.hpp"

#include <gpuscope/diagnosis.hpp>

#include "base/text.hpp"
#include "base/without_throwing.hpp"
#include "health/verdict.hpp"
#include "sources/nvidia/examination.hpp"
#include "system/finish.hpp"

namespace gpuscope {
namespace {

void copy_readings(Gpu& gpu, const Machine& from, std::span<const FieldId> ids) {
  const auto same = std::ranges::find(from.gpus, gpu.get<"index">(), &Gpu::get<"index">);
  if (same == from.gpus.end()) return;
  for (const FieldId id : ids) gpu.set(id, same->reading(id));
}

/// Health's cheap readings may call for expensive ones, such as the PCIe generation of a GPU that is under load.
Result<void> read_follow_up(Machine& machine, const Source& source, const ReadPlan& plan,
                            std::chrono::nanoseconds timeout) {
  const auto ids = health::follow_up_fields(machine);
  if (ids.empty()) return {};
  return source.read({.fields = ids, .max_age = plan.asked.max_age}, timeout).map([&](const Machine& more) {
    for (Gpu& gpu : machine.gpus) {
      if (gpu.answers()) copy_readings(gpu, more, ids);
    }
  });
}

Result<Machine> read_planned(const Source& source, const ReadPlan& plan, std::chrono::nanoseconds timeout) {
  auto machine = source.read(plan.wanted, timeout);
  if (!machine) return machine;
  if (plan.access == Access::live && plan.health == ReadPlan::Health::from_this_read) {
    if (const auto read = read_follow_up(*machine, source, plan, timeout); !read) return failure(read.error());
  }
  complete(*machine, plan, timeout);
  return machine;
}

Result<Machine> read_named_with_health(const Source& source, const ReadPlan& plan, std::chrono::nanoseconds timeout) {
  const Request health_alone{.fields = {field("health"), field("health.findings")},
                             .selection = {.ignored_findings = plan.asked.selection.ignored_findings},
                             .max_age = plan.asked.max_age};
  auto whole = read_machine(source, health_alone, timeout);
  auto machine = whole ? read_planned(source, plan, timeout) : failure(whole.error());
  if (!machine) return machine;
  for (Gpu& gpu : machine->gpus) {
    copy_readings(gpu, *whole, health_alone.fields);
    for (Gpu& instance : gpu.instances) copy_readings(instance, *whole, health_alone.fields);
  }
  machine->findings = std::move(whole->findings);
  return machine;
}

}  // namespace

Result<Machine> read_machine(const Source& source, const Request& request, std::chrono::nanoseconds timeout) {
  const auto plan = plan_read(request, source.is_live() ? Access::live : Access::recorded);
  if (!plan) return failure(plan.error());
  auto machine = plan->health == ReadPlan::Health::from_own_read ? read_named_with_health(source, *plan, timeout)
                                                                 : read_planned(source, *plan, timeout);
  if (!machine) return machine;
  if (plan->source_selects()) return select_among_named(std::move(*machine), request);
  return select_from(std::move(*machine), request);
}

Result<Machine> examine(const Request& request, const Options& options) {
  return without_throwing([&] {
    return plan_read(request, Access::examined).and_then([&](const ReadPlan& plan) {
      auto machine = examine_live(plan.wanted, options.timeout, options.no_wake);
      if (machine) complete(*machine, plan, options.timeout);
      return machine;
    });
  });
}

}  // namespace gpuscope
