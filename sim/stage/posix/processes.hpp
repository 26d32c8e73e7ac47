#pragma once

#include <filesystem>

#include "stage/faults.hpp"

namespace gpuscope::stage {

/// Writes what Linux, Slurm and the kubelet would keep on the machine's processes, jobs and pods, and on its load.
void write_processes(const std::filesystem::path& root, const Machine& machine, const Faults& faults);

}  // namespace gpuscope::stage
