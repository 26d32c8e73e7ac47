#pragma once

#include <gpuscope/reserve.hpp>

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
                                              field("cuda_version")};

/// One line for each GPU and MIG instance.
[[nodiscard]] std::string render_overview(std::span<const Machine> machines, std::span<const Holder> holders,
                                          const Style& style);

}  // namespace gpuscope
