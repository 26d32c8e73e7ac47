#pragma once

#include "features/metrics/posix/history.hpp"
#include "features/metrics/posix/http_server.hpp"
#include "features/metrics/posix/sampling_process.hpp"

namespace gpuscope::serve {

/// The pages that the server offers. Each is rendered from the last reports, at most once between two of them.
class Site {
 public:
  Site(MetricsOptions metrics, SnapshotOptions snapshot)
      : metrics_options_(std::move(metrics)), snapshot_options_(snapshot) {}

  /// An Error takes every reading off the pages, until the next sample.
  void take(const Report& report);
  /// Forgets the GPUs that have gone, and all Xid errors.
  void forget() { history_ = {}; }

  [[nodiscard]] Page page(std::string_view path);
  /// Why there is no sample, or which GPUs do not answer. Empty if all is well.
  [[nodiscard]] std::vector<std::string> troubles() const;
  /// For a file, in which an age would stand still.
  [[nodiscard]] std::string metrics_with_timestamp() const;

 private:
  [[nodiscard]] Page metrics_page();
  [[nodiscard]] Page health_page() const;
  [[nodiscard]] Page snapshot_page();

  MetricsOptions metrics_options_;
  SnapshotOptions snapshot_options_;
  History history_;
  Machine facts_;
  Result<Machine> sample_ = failure(ErrorKind::timed_out, "waiting for the first sample");
  std::string metrics_;  ///< Empty until asked for, like the pages
  std::optional<Page> metrics_page_;
  History::Clock::time_point aged_;  ///< When that page was given the sample's age
  std::optional<Page> snapshot_page_;
};

}  // namespace gpuscope::serve
