#include <gpuscope/check.hpp>

#include "base/without_throwing.hpp"
#include "health/checks.hpp"
#include "sources/nvidia/examination.hpp"

namespace gpuscope {

Result<Machine> examine(const Request& request, const Options& options) {
  return without_throwing([&] { return examine_live(request, options.timeout, options.no_wake); });
}

void add_test_launches(Diagnosis& diagnosis, const System& system, std::span<const Gpu> gpus) {
  const Machine unused;
  checks::Report report{unused, std::move(diagnosis.findings)};
  bool launched = false;
  const auto launch_on = [&](const Gpu& gpu) {
    if (!gpu.get<"cuda.ordinal">()) return;
    launched = true;
    if (const auto outcome = test_launch(system, gpu); !outcome) checks::failed_launch(report, gpu, outcome.error());
  };
  for (const Gpu& gpu : gpus) {
    launch_on(gpu);
    std::ranges::for_each(gpu.instances, launch_on);
  }
  (launched ? diagnosis.checked : diagnosis.unchecked).emplace_back("test kernel");
  diagnosis.findings = std::move(report.findings);
  std::ranges::stable_sort(diagnosis.findings, {}, &Finding::severity);
}

}  // namespace gpuscope
