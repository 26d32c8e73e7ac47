#include <gpuscope/system.hpp>

#include "base/text.hpp"
#include "base/without_throwing.hpp"
#include "model/selection.hpp"
#include "os/parallel.hpp"
#include "sources/recorded/recordings.hpp"

namespace gpuscope {
namespace {

Fleet read_one_source(const Result<RecordingFile>& file, const Request& request, const FieldSet& wanted) {
  Lists lists = request.lists;
  lists.instances |= reaches_instances(request.selection);
  lists.peers |= lists.peer_access;
  auto machines = without_throwing(
      [&] { return file.map([&](const RecordingFile& found) { return load_recording(found, wanted, lists); }); });
  if (!machines) return {.errors = {machines.error()}};
  Fleet fleet;
  for (Result<Machine>& recording : *machines) {
    if (!recording) {
      fleet.errors.push_back(recording.error());
      continue;
    }
    const std::string host = printable(recording->host);
    auto machine = System::of(std::move(*recording)).read(request);
    if (machine) {
      fleet.machines.push_back(std::move(*machine));
    } else {
      fleet.errors.push_back({machine.error().kind, formatted("{}: {}", host, machine.error().message)});
    }
  }
  return fleet;
}

}  // namespace

Fleet read_fleet(std::span<const std::string> sources, const Request& request) {
  auto wanted = identifying_fields(request.selection);
  if (!wanted) return {.errors = {wanted.error()}};
  wanted->add(request.fields);
  wanted->add(request.selection.where.fields());
  wanted->add({field("state"), field("mig.index")});

  Fleet fleet;
  std::vector<Result<RecordingFile>> files;
  for (const auto& source : sources) std::ranges::move(files_of(source), std::back_inserter(files));

  std::vector<Fleet> parts(files.size());
  os::for_each_in_parallel(files.size(),
                           [&](std::size_t i) { parts[i] = read_one_source(files[i], request, *wanted); });

  for (Fleet& part : parts) {
    std::ranges::move(part.machines, std::back_inserter(fleet.machines));
    std::ranges::move(part.errors, std::back_inserter(fleet.errors));
  }
  return fleet;
}

}  // namespace gpuscope
