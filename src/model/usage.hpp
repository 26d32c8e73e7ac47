#pragma once

#include <gpuscope/gpu.hpp>

namespace gpuscope {

/// What usage_of looks at, beside the processes.
inline constexpr FieldId usage_fields[] = {field("memory.used"), field("memory.reserved"),
                                           field("memory.shared_with_host"), field("utilization.gpu"),
                                           field("display_active")};

/// A sign of compute work on a GPU.
struct Usage {
  std::string evidence;
  bool load_alone = false;  ///< The driver's figure for load lags, so this may be a job that has just ended
};

/// Nothing for a GPU that is idle or only drives a display. In a container the driver lists none of the processes
/// outside it, so memory and load count too.
[[nodiscard]] std::optional<Usage> usage_of(const Gpu& gpu);
[[nodiscard]] bool drives_display(const Gpu& gpu);

/// "ada (python, pid 4711)", with as much as is known.
[[nodiscard]] std::string who(const std::string& user, const std::string& program, std::int64_t pid);

}  // namespace gpuscope
