#pragma once

#include <functional>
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
  std::string_view rest;        ///< Of the line, after the value
};

/// Gives each sample a line of its own. A copy from Prometheus's page has a series' values on the lines below it, and
/// one from a web page may have lost its line ends.
class SampleLines {
 public:
  using Take = std::function<void(std::string_view)>;

  void read(std::string_view line, const Take& take);
  /// Hands over a series that still waits for its value.
  void flush(const Take& take);

 private:
  std::string series_;
  bool has_value_ = false;
};

}  // namespace gpuscope::pasted
