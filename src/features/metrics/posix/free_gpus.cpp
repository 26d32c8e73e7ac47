#include "features/metrics/posix/free_gpus.hpp"

#include <gpuscope/reserve.hpp>

#include "model/names.hpp"

namespace gpuscope::serve {

std::vector<std::string> free_gpus(const Machine& machine, const std::vector<std::string>& ignored) {
  const System sample = System::of(machine);
  std::vector<std::string> labels;
  for (const Gpu& gpu : machine.gpus) {
    // The verdict of the whole machine, which a sample of some of its GPUs could not reach again.
    if (gpu.health() > Health::warning) continue;
    for (const Gpu& unit : gpu.instances.empty() ? std::span(&gpu, 1) : std::span(gpu.instances)) {
      const PickOptions this_one{.selection = {.gpus = {short_label(unit)}, .ignored_findings = ignored}};
      if (pick(sample, this_one)) labels.push_back(unit.label());
    }
  }
  return labels;
}

}  // namespace gpuscope::serve
