#pragma once

#include <gpuscope/gpu.hpp>

#include "output/style.hpp"

namespace gpuscope {

/// What the overview shows, and `list` gives to programs.
inline constexpr FieldId overview_fields[] = {field("index"),
                                              field("cuda.ordinal"),
                                              field("state"),
                                              field("name"),
                                              field("uuid"),
                                              field("pci.bus_id"),
                                              field("compute_cap"),
                                              field("memory.used"),
                                              field("memory.free"),
                                              field("memory.total"),
                                              field("memory.shared_with_host"),
                                              field("utilization.gpu"),
                                              field("temperature.gpu"),
                                              field("power.draw"),
                                              field("enforced.power.limit"),
                                              field("driver_version"),
                                              field("cuda_version"),
                                              field("health"),
                                              field("health.findings")};

/// One line for each GPU and MIG instance, and under them what is wrong, who has reserved what, and the queue.
[[nodiscard]] std::string render_overview(std::span<const Machine> machines, const Style& style);

}  // namespace gpuscope
