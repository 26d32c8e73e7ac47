#pragma once

#include <gpuscope/system.hpp>
#include <variant>

#include "os/worker.hpp"

namespace gpuscope::serve {

/// What to sample, and how often.
struct Schedule {
  System system;  ///< Not yet asked anything: only children open the driver
  Request request;
  std::chrono::nanoseconds interval;
};

/// What never changes, and how the GPUs are connected. It comes once, before the first sample.
struct FixedFacts {
  Machine machine;
};
/// The Xid errors of one GPU since its last report. One with no codes says that they are being listened for.
struct XidReport {
  std::int64_t gpu;
  std::vector<std::int64_t> codes;
};
/// An Error is a child's last word.
using Report = std::variant<FixedFacts, Machine, XidReport, Error>;

/// A child process that samples. NVML pins the kernel module and its own library for as long as its process lives, and
/// can crash or hang, so the server never opens it. One child at a time.
class SamplingProcess {
 public:
  [[nodiscard]] Result<void> start(const Schedule& schedule);
  /// Never waits: a process that is stuck in the driver ignores even SIGKILL.
  void stop() { worker_.reset(); }

  [[nodiscard]] bool is_running() const { return worker_.has_value(); }
  /// Readable when there is something to receive; -1 if no child runs.
  [[nodiscard]] int descriptor() const { return worker_ ? worker_->descriptor() : -1; }
  /// The reports that have arrived whole. Never waits.
  [[nodiscard]] std::vector<Report> receive();

 private:
  std::optional<os::Worker> worker_;
};

}  // namespace gpuscope::serve
