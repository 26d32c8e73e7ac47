#pragma once

#include "features/bottleneck/evidence.hpp"

namespace gpuscope::bottleneck {

/// How well a cause explains the evidence.
enum class Fit {
  no,
  minor,     ///< It is there, and too small to be the main cause
  possible,  ///< It would look like this, and so would another
  likely,
};

/// Everything about one cause.
struct CauseRecord {
  Cause cause;
  std::string_view id;
  std::string_view word;    ///< For `top`
  std::string_view phrase;  ///< For a sentence, after "the cause may be"
  Fit (*fit)(const Evidence&);
  std::string (*summary)(const Evidence&);
  std::string (*reason)(const Evidence&);
  std::string (*fix)(const Evidence&);
};

[[nodiscard]] const CauseRecord& record_of(Cause cause);

struct Verdict {
  Cause cause = Cause::unknown;
  std::optional<Cause> second{};
  std::vector<Cause> alternatives{};
};

[[nodiscard]] Verdict decide(const Evidence& evidence);

/// The causes of a job that uses its GPU well.
[[nodiscard]] constexpr bool is_healthy(Cause cause) {
  return cause == Cause::compute || cause == Cause::memory_bandwidth || cause == Cause::mixed;
}

// The records, by where the time goes.
namespace causes {

/// Seconds. A shorter stretch could be one step's pause.
inline constexpr double least_seconds = 0.75;
/// Percent of the time. A well-fed training loop leaves the GPU idle for up to a tenth, between steps and to log.
inline constexpr double starved_gap = 20;
inline constexpr double noticeable_gap = 8;

/// Whether the GPU's gaps are long enough to be the main cause.
[[nodiscard]] inline bool is_starved(const Evidence& evidence) { return evidence.other_gap >= starved_gap; }
/// Whether kernels run, and do nothing that a counter can see. Without GPM, a tiny kernel looks the same.
[[nodiscard]] bool makes_no_progress(const GpuEvidence& gpu);

/// The job's, for a command; "PID" if it is not known.
[[nodiscard]] std::string pid_of(const Evidence& evidence);
/// "84 %"
[[nodiscard]] std::string percent(double share);
/// "1.2 GB/s"
[[nodiscard]] std::string rate(double bytes_per_second);

// card_causes.cpp: the card does nothing, or is not all the job's.
extern const CauseRecord stalled, idle, shared, throttled, waits_for_peer, unknown;
// host_causes.cpp: the GPU waits for the host.
extern const CauseRecord file_writes, too_few_cpus, host_copy, input_workers, host_thread, input_wait;
// kernel_causes.cpp: the GPU is busy.
extern const CauseRecord small_kernels, no_tensor_cores, compute, memory_bandwidth, mixed;

}  // namespace causes
}  // namespace gpuscope::bottleneck
