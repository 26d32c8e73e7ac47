#include "system/plan.hpp"

#include "health/verdict.hpp"
#include "model/selection.hpp"
#include "owners/owners.hpp"

namespace gpuscope {

Result<Request> unselected(const Request& request) {
  auto fields = identifying_fields(request.selection);
  if (!fields) return failure(fields.error());
  fields->add(request.fields);
  fields->add(request.selection.where.fields());
  Request whole{
      fields->ids(), request.lists, {.ignored_findings = request.selection.ignored_findings}, request.max_age};
  whole.lists.instances |= reaches_instances(request.selection);
  return whole;
}

Result<ReadPlan> plan_read(const Request& request, Access access) {
  using enum ReadPlan::Health;
  ReadPlan plan{.access = access, .asked = request, .wanted = request};
  if (health::is_wanted(request)) {
    const bool names_live_gpus = access == Access::live && !request.selection.gpus.empty();
    plan.health = names_live_gpus ? from_own_read : from_this_read;
  }
  if (!plan.source_selects()) {
    auto whole = unselected(request);
    if (!whole) return failure(whole.error());
    plan.wanted = std::move(*whole);
  }

  Request& wanted = plan.wanted;
  if (plan.health == from_own_read) std::erase(wanted.fields, field("health"));
  if (plan.health == from_this_read)
    wanted =
        health::with_inputs(std::move(wanted), access == Access::live ? health::Depth::cheap : health::Depth::full);
  if (access == Access::recorded) {
    wanted.fields.insert(wanted.fields.end(), {field("state"), field("mig.index")});
    wanted.lists.peers |= wanted.lists.peer_access;
  }
  if (wanted.lists.network && access != Access::recorded)
    wanted.fields.insert(wanted.fields.end(), {field("pci.bus_id"), field("virtualization_mode")});
  wanted = with_owner_inputs(std::move(wanted), /*is_live=*/access != Access::recorded);
  return plan;
}

}  // namespace gpuscope
