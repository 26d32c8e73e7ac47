#include "features/snapshots/comparison.hpp"

#include "output/readings.hpp"

namespace gpuscope {
namespace {

bool any_gpu_has(const Machine& machine, FieldId id) {
  return std::ranges::any_of(machine.gpus, [&](const Gpu& gpu) {
    return gpu.reading(id) ||
           std::ranges::any_of(gpu.instances, [&](const Gpu& part) { return bool(part.reading(id)); });
  });
}

Json difference_json(const Difference& difference) {
  return Json::Object{{"change", name_of(difference.kind, difference_names)},
                      {"gpu", difference.gpu},
                      {"pci.bus_id", difference.bus_id.empty() ? Json() : difference.bus_id},
                      {"field", difference.what},
                      {"before", difference.before},
                      {"after", difference.after}};
}

}  // namespace

Result<Comparison> compare_systems(const System& before, const System& after, const Selection& selection,
                                   const DiffOptions& options) {
  const System* systems[] = {&before, &after};
  Request request{compared_fields(options), {.instances = true, .links = true}, selection};
  Comparison comparison;
  auto& sides = comparison.sides;
  // The live side comes last: CUDA is slow to start, and a dump has nothing to set beside its answers.
  const std::size_t first = before.is_live() ? 1 : 0;
  for (const std::size_t side : {first, 1 - first}) {
    if (systems[side]->is_live()) {
      std::erase_if(request.fields,
                    [&](FieldId id) { return initialises_cuda(id) && !any_gpu_has(sides[1 - side], id); });
    }
    auto machine = systems[side]->read(request);
    if (!machine) return failure(machine.error());
    sides[side] = std::move(*machine);
  }
  comparison.found = differences(sides[0], sides[1], options);
  return comparison;
}

Json::Object comparison_json(const Comparison& comparison) {
  auto document = json_header(comparison.sides);
  document.emplace_back("differences", json_array(comparison.found, difference_json));
  return document;
}

}  // namespace gpuscope
