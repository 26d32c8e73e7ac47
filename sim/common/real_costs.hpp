#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace gpuscope::sim {

/// How long this call takes on an idle H100 with driver 580. Some take that long only the first time for each GPU.
[[nodiscard]] std::chrono::microseconds real_cost(std::string_view function, std::optional<std::size_t> gpu);

}  // namespace gpuscope::sim
