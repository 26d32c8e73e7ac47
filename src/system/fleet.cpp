#include <gpuscope/system.hpp>

#include "base/text.hpp"
#include "base/without_throwing.hpp"
#include "health/verdict.hpp"
#include "os/parallel.hpp"
#include "sources/recorded/recordings.hpp"
#include "system/answer.hpp"

namespace gpuscope {
namespace {

// A fleet of thousands must not keep what was read only to decide health.
void keep_fields(Gpu& gpu, const FieldSet& wanted) {
  gpu.keep_readings([&](FieldId id) { return wanted.contains(id); });
  for (Gpu& instance : gpu.instances) keep_fields(instance, wanted);
}

/// Whole machines, with their health if it is wanted.
Fleet read_one_source(const Result<RecordingFile>& file, const Request& whole) {
  if (!file) return {.errors = {file.error()}};
  const bool wants_health = health::is_wanted(whole);
  Request needed = wants_health ? health::with_inputs(whole, health::Depth::full) : whole;
  needed.lists.peers |= needed.lists.peer_access;
  Fleet fleet;
  for (auto& machine : load_recording(*file, FieldSet(needed.fields), needed.lists)) {
    if (machine) fleet.machines.push_back(std::move(*machine));
    if (!machine) fleet.errors.push_back(machine.error());
  }
  if (!wants_health) return fleet;
  FieldSet kept = health::fleet_fields();
  kept.add(whole.fields);
  kept.add({field("index"), field("host"), field("pci.bus_id"), field("health"), field("health.findings")});
  for (Machine& machine : fleet.machines) {
    health::assess(machine, whole.selection.ignored_findings);
    for (Gpu& gpu : machine.gpus) {
      keep_fields(gpu, kept);
      if (!whole.lists.links) gpu.links = no_reading(Reason::not_recorded);
    }
  }
  return fleet;
}

Result<Fleet> read_all(std::span<const std::string> sources, const Request& request) {
  auto whole = unselected(request);
  if (!whole) return failure(whole.error());
  whole->fields.insert(whole->fields.end(), {field("state"), field("mig.index")});

  Fleet fleet;
  std::vector<Result<RecordingFile>> files;
  for (const auto& source : sources) std::ranges::move(files_of(source), std::back_inserter(files));

  std::vector<Fleet> parts(files.size());
  os::for_each_in_parallel(files.size(), [&](std::size_t i) { parts[i] = read_one_source(files[i], *whole); });
  std::vector<Machine> machines;
  for (Fleet& part : parts) {
    std::ranges::move(part.machines, std::back_inserter(machines));
    std::ranges::move(part.errors, std::back_inserter(fleet.errors));
  }
  if (health::is_wanted(request)) health::assess_fleet(machines, request.selection.ignored_findings);

  for (Machine& machine : machines) {
    const std::string host = printable(machine.host);
    if (auto selected = select_from(std::move(machine), request)) {
      fleet.machines.push_back(std::move(*selected));
    } else {
      fleet.errors.push_back({selected.error().kind, formatted("{}: {}", host, selected.error().message)});
    }
  }
  return fleet;
}

}  // namespace

Fleet read_fleet(std::span<const std::string> sources, const Request& request) {
  auto fleet = without_throwing([&] { return read_all(sources, request); });
  return fleet ? std::move(*fleet) : Fleet{.errors = {fleet.error()}};
}

}  // namespace gpuscope
