#pragma once

#include "features/metrics/labelled_gpu.hpp"
#include "features/metrics/metrics.hpp"

// dcgm-exporter's default metrics, under its names, units and labels.
namespace gpuscope {

[[nodiscard]] std::vector<FieldId> dcgm_fields();
/// `host` replaces the machine's own name.
void add_dcgm_names(Exposition& page, std::span<const LabelledGpu> gpus, const std::optional<std::string>& host,
                    Naming naming);

}  // namespace gpuscope
