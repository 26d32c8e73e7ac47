#pragma once

#include <gpuscope/gpu.hpp>

// Whether a GPU is in use, and by whom.
namespace gpuscope {

/// What usage_of looks at, beside the processes and `display_active`. Lists::owners brings those two.
inline constexpr FieldId usage_fields[] = {field("memory.used"), field("memory.reserved"),
                                           field("memory.shared_with_host"), field("utilization.gpu")};

/// A sign of compute work on a GPU, or a failed reading that could hide some.
struct Usage {
  std::string evidence;
  bool load_alone = false;  ///< The driver's figure for load lags, so this may be a job that has just ended
  bool in_doubt = false;    ///< There is no sign, but a reading that would show one has failed
};

/// Nothing for a GPU that is idle or only drives a display. In a container the driver lists none of the processes
/// outside it, so memory and utilization count too.
[[nodiscard]] std::optional<Usage> usage_of(const Gpu& gpu);
[[nodiscard]] bool drives_display(const Gpu& gpu);
/// Its processes, without those that belong to the desktop.
[[nodiscard]] std::vector<const Process*> compute_processes(const Gpu& gpu);

/// For a place that has named the GPU already: "it is hot", or else the whole message.
[[nodiscard]] std::string message_beside_gpu(const Finding& finding);
/// Why its health is not ok: the worst finding on the GPU or its machine, after its id.
[[nodiscard]] std::string health_reason(const Machine& machine, const Gpu& gpu);

/// Those that name this GPU.
[[nodiscard]] std::vector<const Holder*> holders_of(const Gpu& gpu, const Reading<std::vector<Holder>>& holders);

/// "ada (python, pid 4711)", with as much as is known.
[[nodiscard]] std::string who(const std::string& user, const std::string& program, std::int64_t pid);
/// "job 4211", "vision/detector-0" for a pod, or "container 3f2a1c9e77b0". "?" if it could not be found out, and empty
/// if there is none.
[[nodiscard]] std::string workload_text(const Workload& workload);
/// "ada", "ada (job 4211)", or a pod alone, whose user tells nothing. Empty if nothing is known.
[[nodiscard]] std::string owner_text(const Owner& owner);
/// "2 GPUs", or "10 GiB of 1 GPU".
[[nodiscard]] std::string amount_text(const Holder& holder);

/// Whether a job is on the GPU, which a new context might push out of memory. A desktop alone does not count.
[[nodiscard]] bool runs_a_job(const Gpu& gpu);

}  // namespace gpuscope
