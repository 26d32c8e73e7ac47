#pragma once

#include "features/metrics/exposition.hpp"
#include "features/metrics/metrics.hpp"

// dcgm-exporter's default metrics, under its names, units and labels.
namespace gpuscope {

[[nodiscard]] std::vector<FieldId> dcgm_fields();
void add_dcgm_names(Exposition& page, std::span<const WatchedGpu> gpus, std::string_view host, Naming naming);

}  // namespace gpuscope
