#pragma once

#include <gpuscope/gpu.hpp>

#include "output/table.hpp"

namespace gpuscope {

/// All that was read of a GPU and its MIG instances, in sections. What it does not support is left out.
[[nodiscard]] std::string render_details(const Gpu& gpu, const Style& style);

}  // namespace gpuscope
