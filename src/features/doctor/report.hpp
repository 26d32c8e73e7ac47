#pragma once

#include <gpuscope/diagnosis.hpp>

#include "output/readings.hpp"

// What `doctor` writes. Each takes one diagnosis for each machine.
namespace gpuscope {

[[nodiscard]] std::string findings_text(std::span<const Machine> machines, std::span<const Diagnosis> diagnoses,
                                        bool with_host, const Style& style);
[[nodiscard]] Json::Object findings_json(std::span<const Machine> machines, std::span<const Diagnosis> diagnoses);
[[nodiscard]] std::string findings_csv(std::span<const Machine> machines, std::span<const Diagnosis> diagnoses,
                                       bool header);

}  // namespace gpuscope
