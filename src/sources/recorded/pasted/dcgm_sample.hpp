#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace gpuscope::pasted {

/// One series of dcgm-exporter, from its page or from Prometheus: `DCGM_FI_DEV_GPU_TEMP{gpu="0",UUID="GPU-..."} 35`.
struct DcgmSample {
  [[nodiscard]] static std::optional<DcgmSample> in(std::string_view line);

  /// Of the first of these labels that it has, with | between them; or empty.
  [[nodiscard]] std::string_view label(std::string_view names) const;
  /// In Kubernetes the exporter's own host is its pod.
  [[nodiscard]] std::string_view host() const { return label("node|kubernetes_node|Hostname|hostname|instance"); }

  std::string_view series;  ///< Its name and its labels
  std::string_view name;    ///< Empty for the result of a query that has dropped it
  std::string_view labels;
  std::optional<double> value;  ///< A query or a rule has none
};

/// A copy from Prometheus's page has a series' values on the lines below it.
class SeriesJoiner {
 public:
  /// The line, or its series and the line if that is only a value. It lasts until the next call.
  [[nodiscard]] std::string_view joined(std::string_view line);

 private:
  std::string series_;
  std::string joined_;
};

}  // namespace gpuscope::pasted
