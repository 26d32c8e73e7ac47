// Pasted readings that show a fault, and are not among those of the listed GPUs.
#include <ranges>

#include "base/text.hpp"
#include "health/check.hpp"
#include "health/diagnosis.hpp"
#include "model/uuid.hpp"

namespace gpuscope::health {
namespace {

bool has_unplaced_gpus(const Report& report) {
  return report.machine.installation && !report.machine.installation->unplaced.empty();
}

// A fault that a listed GPU has too is taken to be the same one, pasted twice.
void check_unplaced(Report& report) {
  const std::vector<Finding> placed = report.findings;
  for (const Gpu& gpu : report.machine.installation->unplaced) {
    for (Finding& fault : faults_of(gpu)) {
      const auto is_the_same = [&](const Finding& known) {
        return known.id == fault.id && known.severity <= fault.severity;
      };
      if (!gpu.get<"pci.bus_id">() && std::ranges::any_of(placed, is_the_same)) continue;
      report.add(fault.id, fault.severity, std::move(fault.message), std::move(fault.fix));
      report.spare_gpus();
    }
  }
  if (report.findings.size() == placed.size()) return;
  report.add("gpu-not-identified", Severity::warning,
             "the text shows a fault, but not which of the machine's GPUs has it",
             "ask for the whole output of 'nvidia-smi -q'");
}

bool has_earlier_gpus(const Report& report) {
  return report.machine.installation && !report.machine.installation->earlier.empty();
}

bool has_real_uuid(const Gpu& gpu) { return is_real_uuid(gpu.get<"uuid">().value_or("")); }

// People paste a sick node and then a healthy one, or one node before and after a repair. Only the UUID tells which.
void check_earlier(Report& report) {
  const std::vector<Finding> current = report.findings;
  const bool all_have_uuids = std::ranges::all_of(report.machine.gpus, has_real_uuid);
  std::vector<Finding> reported;
  // Of two accounts of one fault, the later is the worse.
  for (const Gpu& gpu : report.machine.installation->earlier | std::views::reverse) {
    const auto uuid = has_real_uuid(gpu) ? gpu.get<"uuid">() : no_reading(Reason::not_recorded);
    const bool is_listed = uuid && contains(report.machine.gpus, uuid, &Gpu::get<"uuid">);
    const bool is_another_card = uuid && !is_listed && all_have_uuids;
    for (const Finding& fault : faults_of(gpu)) {
      const auto is_the_same = [&](const Finding& known) {
        return known.id == fault.id && known.gpu == fault.gpu && known.severity <= fault.severity;
      };
      if (fault.gpu && !is_another_card) {
        if (std::ranges::any_of(current, is_the_same) || std::ranges::any_of(reported, is_the_same)) continue;
        reported.push_back(fault);
      }
      report.add(
          fault.id, is_listed ? Severity::warning : fault.severity,
          formatted("in an earlier output{}, {}", is_another_card ? " with another UUID" : "", fault.message),
          formatted("if {}, {}",
                    is_another_card ? "that card is still in use, on its machine" : "it has not been repaired since",
                    fault.fix));
      report.findings.back().serial = fault.serial;
      report.spare_gpus();
    }
  }
}

constexpr Check set_aside_table[] = {
    {.ids = {"gpu-not-identified"}, .of_machine = check_unplaced, .has_data = has_unplaced_gpus},
    {.quotes = {field("uuid")}, .of_machine = check_earlier, .has_data = has_earlier_gpus},
};

}  // namespace

constexpr std::span<const Check> set_aside_checks = set_aside_table;

}  // namespace gpuscope::health
