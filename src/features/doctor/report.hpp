#pragma once

#include <gpuscope/doctor.hpp>

#include "output/readings.hpp"

namespace gpuscope {

struct HostFinding {
  const std::string* host;
  const Finding* finding;
};

[[nodiscard]] std::vector<HostFinding> worst_first(const DoctorReport& report);

/// A paragraph for each finding, or for many that are alike; then what was checked.
[[nodiscard]] std::string doctor_text(const DoctorReport& report, bool with_hosts, const Style& style);
[[nodiscard]] Json::Object doctor_json(const DoctorReport& report);
[[nodiscard]] std::string doctor_csv(const DoctorReport& report, bool header);

}  // namespace gpuscope
