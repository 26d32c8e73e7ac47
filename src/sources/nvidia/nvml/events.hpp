#pragma once

#include <vector>

#include "os/deadline_thread.hpp"
#include "sources/nvidia/driver/nvml.hpp"

namespace gpuscope::nvml {

/// Listens for the Xid errors of one GPU, from the first call on. Each GPU has an event set of its own, because one
/// that fails can spoil a set for all.
class XidListener {
 public:
  explicit XidListener(unsigned index);

  /// The codes that have come since the last call, oldest first.
  [[nodiscard]] Reading<std::vector<std::int64_t>> collect(os::Deadline deadline);

 private:
  class Subscription;
  os::DeadlineThread thread_;
  std::shared_ptr<Subscription> subscription_;
  bool unsupported_ = false;
};

}  // namespace gpuscope::nvml
