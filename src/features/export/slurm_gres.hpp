#pragma once

#include <gpuscope/request.hpp>

#include "sources/nvidia/kernel/cpu_sockets.hpp"

namespace gpuscope {

enum class NodeName { left_out, on_each_line };

[[nodiscard]] Request gres_request();

/// One machine's lines of gres.conf. Without sockets they have no Cores. It fails if a GPU cannot be described, because
/// a node that offers fewer than slurm.conf says is drained.
[[nodiscard]] Result<std::string> gres_lines(const Machine& machine, std::span<const kernel::CpuSocket> sockets,
                                             NodeName node_name);

}  // namespace gpuscope
