#pragma once

#include <filesystem>

#include "model/installation.hpp"
#include "stage/faults.hpp"

namespace gpuscope::stage {

/// /dev/kmsg of a simulated machine, with the recorded events and the Xids among the faults.
void write_kernel_log(const std::filesystem::path& root, const Machine& machine, const Faults& faults,
                      const Installation& recorded);

}  // namespace gpuscope::stage
