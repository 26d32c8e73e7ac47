#pragma once

#include "features/metrics/observation.hpp"

namespace gpuscope {

/// page.html, which the build embeds.
extern const std::string_view page_html;

struct PageOptions {
  bool redact = true;  ///< Name no user, job, pod or program
  std::chrono::duration<double> interval{};
};

/// A message may name a path or a cgroup, and so a user.
[[nodiscard]] std::vector<Finding> shown_findings(const Machine& machine, bool redacted);

/// The JSON that page.html draws. It is no interface: the two change together.
[[nodiscard]] std::string page_data(std::span<const Observation* const> hosts, const PageOptions& options);

}  // namespace gpuscope
