#pragma once

#include "features/metrics/labelled_gpu.hpp"

namespace gpuscope {

/// Whether the driver answers, each GPU's health, and the findings. They come with every set of names.
void add_health(Exposition& page, std::span<const Observation* const> hosts, std::span<const LabelledGpu> gpus);
/// These outlive the GPU: the last Xid often says why it was lost.
void add_xid_counts(Exposition& page, std::span<const Observation* const> hosts, std::span<const LabelledGpu> gpus);

}  // namespace gpuscope
