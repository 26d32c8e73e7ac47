#pragma once

#include "output/readings.hpp"

// How the GPUs of a machine connect.
namespace gpuscope {

[[nodiscard]] Request topology_request();

/// A matrix in nvidia-smi's abbreviations, peer access, and a legend of the abbreviations used.
[[nodiscard]] std::string topology_matrix(const Machine& machine, const Style& style);
/// For Graphviz: the GPUs by NUMA node, their NVLinks, and the PCIe path of each pair that has none.
[[nodiscard]] std::string topology_graph(const Machine& machine);
/// A record for each ordered pair.
[[nodiscard]] Json::Array topology_pairs(std::span<const Machine> machines);
[[nodiscard]] Json::Object topology_json(std::span<const Machine> machines, bool fleet);

}  // namespace gpuscope
