#pragma once

#include <gpuscope/diagnosis.hpp>

#include "model/field_set.hpp"

// The one place where findings become the field `health`.
namespace gpuscope::health {

/// Whether its fields or its condition name `health` or `health.findings`.
[[nodiscard]] bool is_wanted(const Request& request);

enum class Depth {
  cheap,  ///< What list, pick and the metrics read from the live machine
  full,   ///< What doctor reads, and whatever a recording holds
};
/// The request, with what the checks look at.
[[nodiscard]] Request with_inputs(Request request, Depth depth);
/// The expensive readings that the cheap ones call for, such as the PCIe generation of a GPU that is under load.
[[nodiscard]] std::vector<FieldId> follow_up_fields(const Machine& machine);
/// What compare_hosts looks at.
[[nodiscard]] FieldSet fleet_fields();

/// What an error or a warning makes of the GPU or the machine that it concerns.
[[nodiscard]] Health health_after(const Finding& finding);

/// Runs the checks on a whole machine, and sets its findings and each GPU's `health` and `health.findings`.
void assess(Machine& machine, std::span<const std::string> ignored);
/// Adds to machines that have been assessed what only their fleet can tell.
void assess_fleet(std::span<Machine> fleet, std::span<const std::string> ignored);
/// The last step of both.
void set_verdicts(Machine& machine, std::vector<Finding> findings, std::span<const std::string> ignored);

/// Adds the findings of a fleet to each machine's own.
void compare_hosts(std::span<const Machine> fleet, std::span<Diagnosis> diagnoses);

/// Full load with no memory in use. The driver's figure lags by a second, so a job that has just ended looks the same.
[[nodiscard]] bool shows_phantom_load(const Gpu& gpu);

}  // namespace gpuscope::health
