#include "system/answer.hpp"

#include "base/text.hpp"
#include "model/names.hpp"
#include "model/selection.hpp"

namespace gpuscope {
namespace {

constexpr std::pair<Reason, std::string_view> state_stories[] = {
    {Reason::gpu_lost, "is lost"},
    {Reason::no_permission, "may not be used by this process"},
    {Reason::timed_out, "did not answer in time"}};

void drop_unasked_lists(Gpu& gpu, const Lists& lists) {
  const auto unread = no_reading(Reason::not_recorded);
  if (!lists.instances) gpu.instances.clear();
  if (!lists.processes) gpu.processes = unread;
  if (!lists.fans) gpu.fans = unread;
  if (!lists.links) gpu.links = unread;
  if (!lists.peers && !lists.peer_access) gpu.peers = unread;
  for (Gpu& instance : gpu.instances) drop_unasked_lists(instance, lists);
}

}  // namespace

void finish_answer(Machine& machine, const Request& request) {
  for (Gpu& gpu : machine.gpus) {
    drop_unasked_lists(gpu, request.lists);
    if (gpu.answers()) continue;
    const auto bus = gpu.get<"pci.bus_id">();
    for (const auto& [reason, story] : state_stories) {
      if (reason_for_state(gpu) != reason) continue;
      machine.warnings.push_back(
          formatted("{}{} {}", gpu.label(), bus ? formatted(" ({})", printable(*bus)) : "", story));
    }
  }
  keep_matching(machine, request.selection.where);
}

Result<Machine> answer_from(Machine recording, const Request& request) {
  if (auto kept = keep_named(recording, request.selection); !kept) return failure(kept.error());
  if (recording.has_dead_driver()) {
    recording.warnings.emplace_back("its driver showed no GPU; 'gpuscope doctor --from' says why");
  }
  finish_answer(recording, request);
  return recording;
}

}  // namespace gpuscope
