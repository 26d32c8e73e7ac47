#include "features/bottleneck/causes.hpp"

#include "base/text.hpp"
#include "base/units.hpp"

namespace gpuscope::bottleneck {
namespace causes {

std::string pid_of(const Evidence& evidence) {
  return evidence.tenants.empty() ? "PID" : std::to_string(evidence.tenants.front().pid);
}

std::string percent(double share) { return formatted("{:.0f} %", share); }

std::string rate(double bytes_per_second) {
  return scaled(bytes_per_second, 1000, {"B/s", "kB/s", "MB/s", "GB/s", "TB/s"});
}

// As in BottleneckCause.
constexpr const CauseRecord* all[] = {&stalled,     &idle,          &shared,          &throttled,     &waits_for_peer,
                                      &file_writes, &too_few_cpus,  &host_copy,       &input_workers, &host_thread,
                                      &input_wait,  &small_kernels, &no_tensor_cores, &compute,       &memory_bandwidth,
                                      &mixed,       &unknown};
static_assert(std::size(all) == static_cast<std::size_t>(Cause::unknown) + 1);

}  // namespace causes

const CauseRecord& record_of(Cause cause) { return *causes::all[static_cast<std::size_t>(cause)]; }

Verdict decide(const Evidence& evidence) {
  if (evidence.gpu.seconds < causes::least_seconds) return {};
  std::vector<Cause> likely, minor;
  Verdict verdict;
  for (const CauseRecord* record : causes::all) {
    switch (record->fit(evidence)) {
      case Fit::likely: likely.push_back(record->cause); break;
      case Fit::possible: verdict.alternatives.push_back(record->cause); break;
      case Fit::minor: minor.push_back(record->cause); break;
      case Fit::no: break;
    }
  }
  if (likely.empty()) return verdict;
  const Cause main = likely.front();

  // The rules that follow are for a job that runs, alone, on a healthy card.
  if (main == Cause::idle) return {.cause = main};
  if (main < Cause::file_writes) {
    std::erase_if(verdict.alternatives,
                  [&](Cause other) { return main != Cause::stalled || other != Cause::small_kernels; });
    verdict.cause = main;
    std::erase_if(likely, is_healthy);
    if (likely.size() > 1 && (likely[1] < Cause::file_writes || main == Cause::throttled)) verdict.second = likely[1];
    return verdict;
  }
  if (main < Cause::small_kernels)
    std::erase_if(verdict.alternatives, [](Cause other) { return other >= Cause::small_kernels; });
  // Plain readings lag and are coarse, so they cannot favor one of two causes that look alike.
  if (!evidence.gpu.has_gpm && !verdict.alternatives.empty()) {
    verdict.alternatives.insert(verdict.alternatives.begin(), main);
    return verdict;
  }
  verdict.cause = main;
  minor.insert(minor.begin(), likely.begin() + 1, likely.end());
  std::erase_if(minor, is_healthy);
  if (!minor.empty()) verdict.second = minor.front();
  return verdict;
}

}  // namespace gpuscope::bottleneck

std::string_view gpuscope::name_of(BottleneckCause cause) { return bottleneck::record_of(cause).id; }
