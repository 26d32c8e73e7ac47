#include "system/answer.hpp"

#include "base/text.hpp"
#include "model/names.hpp"
#include "model/selection.hpp"

namespace gpuscope {
namespace {

constexpr std::pair<State, std::string_view> state_warnings[] = {
    {State::lost, "is lost"},
    {State::no_permission, "may not be used by this process"},
    {State::timeout, "did not answer in time"}};

void drop_unasked_lists(Gpu& gpu, const Lists& lists) {
  const auto unread = no_reading(Reason::not_recorded);
  if (!lists.instances) gpu.instances.clear();
  if (!lists.processes && !lists.owners) gpu.processes = unread;
  if (!lists.owners) gpu.owners = unread;
  if (!lists.fans) gpu.fans = unread;
  if (!lists.links) gpu.links = unread;
  if (!lists.peers && !lists.peer_access) gpu.peers = unread;
  for (Gpu& instance : gpu.instances) drop_unasked_lists(instance, lists);
}

void finish_answer(Machine& machine, const Request& request) {
  for (Gpu& gpu : machine.gpus) {
    drop_unasked_lists(gpu, request.lists);
    if (gpu.answers()) continue;
    const auto bus = gpu.get<"pci.bus_id">();
    for (const auto& [state, warning] : state_warnings) {
      if (gpu.state() != state) continue;
      machine.warnings.push_back(
          formatted("{}{} {}", gpu.label(), bus ? formatted(" ({})", printable(*bus)) : "", warning));
    }
  }
  keep_matching(machine, request.selection.where);
}

}  // namespace

Result<Machine> answer_from(const Source& source, const Request& request, std::chrono::nanoseconds timeout) {
  if (std::ranges::any_of(request.fields, [](FieldId id) { return static_cast<std::size_t>(id) >= field_count; })) {
    return bad_input("this program asks for a field that is newer than the installed libgpuscope; upgrade that");
  }
  auto machine = source.read(request, timeout);
  if (!machine) return machine;
  if (machine->has_dead_driver()) {
    machine->warnings.emplace_back("its driver showed no GPU; 'gpuscope doctor --from' says why");
  }
  finish_answer(*machine, request);
  return machine;
}

}  // namespace gpuscope
