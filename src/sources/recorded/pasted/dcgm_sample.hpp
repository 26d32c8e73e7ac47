#pragma once

#include <optional>
#include <string_view>

namespace gpuscope::pasted {

/// One series of dcgm-exporter, from its page or from Prometheus: `DCGM_FI_DEV_GPU_TEMP{gpu="0",UUID="GPU-..."} 35`.
struct DcgmSample {
  /// Nothing for a query or a rule, which has the name and no value.
  [[nodiscard]] static std::optional<DcgmSample> in(std::string_view line);

  /// Of the first of these labels that it has, with | between them; or empty.
  [[nodiscard]] std::string_view label(std::string_view names) const;
  [[nodiscard]] std::string_view host() const { return label("Hostname|hostname|instance"); }

  std::string_view name;
  std::string_view labels;
  double value = 0;
};

}  // namespace gpuscope::pasted
