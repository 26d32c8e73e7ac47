#pragma once

#include <gpuscope/gpu.hpp>

namespace gpuscope::serve {

/// What `pick` looks at, beside health, owners and the fields of usage_of.
inline constexpr FieldId pick_fields[] = {field("compute_mode"), field("mig.mode.current"), field("memory.free")};

/// The labels of the GPUs and MIG instances that `pick` would take from this sample, each if asked for alone.
[[nodiscard]] std::vector<std::string> free_gpus(const Machine& machine, const std::vector<std::string>& ignored);

}  // namespace gpuscope::serve
