#pragma once

#include <gpuscope/gpu.hpp>

#include "output/table.hpp"

namespace gpuscope {

/// All that was read of GPUs and their MIG instances, in sections. What GPUs of one model have in common is shown
/// once, and what they do not support is left out.
[[nodiscard]] std::string render_details(std::span<const Gpu> gpus, const Style& style);

}  // namespace gpuscope
