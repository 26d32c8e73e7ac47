#pragma once

#include <gpuscope/gpu.hpp>
#include <gpuscope/result.hpp>

namespace gpuscope::serve {

/// Keeps a node's health in a file for Node Feature Discovery. The labels expire if the server stops renewing them.
class LabelsFile {
 public:
  explicit LabelsFile(std::string path, std::chrono::nanoseconds interval);

  /// Writes the file if the labels have changed, or are due to be renewed.
  [[nodiscard]] Result<void> update(const Machine& machine);

 private:
  std::string path_;
  std::chrono::nanoseconds lifetime_;
  std::string written_;
  std::chrono::steady_clock::time_point renew_at_;
};

}  // namespace gpuscope::serve
