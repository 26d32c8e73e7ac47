#pragma once

#include <gpuscope/request.hpp>

// Kubernetes node labels under gpu-feature-discovery's names, as a file for Node Feature Discovery.
namespace gpuscope {

enum class MigStrategy { none, single, mixed };
inline constexpr std::string_view mig_strategy_names[] = {"none", "single", "mixed"};

struct NodeLabelOptions {
  MigStrategy mig = MigStrategy::none;
  std::string machine_type;  ///< The firmware's product name; empty if unknown
  std::chrono::system_clock::time_point now;
  std::optional<std::chrono::nanoseconds> lifetime;
};

struct NodeLabels {
  std::string file;
  std::vector<std::string> warnings;
};

[[nodiscard]] Request node_labels_request();
/// Of the GPUs that answer. One set of labels fits one model, so on a mixed machine they tell of the commonest.
/// If none answers, there is only the health.
[[nodiscard]] Result<NodeLabels> node_labels(const Machine& machine, const NodeLabelOptions& options);

}  // namespace gpuscope
