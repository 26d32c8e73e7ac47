#include "base/text.hpp"
#include "health/checks.hpp"
#include "model/names.hpp"

namespace gpuscope {
namespace checks {

void Report::add(Id id, Severity severity, std::string message, std::string fix) {
  findings.push_back({id.text, severity, std::move(message), std::move(fix)});
}

void Report::add(const Gpu& gpu, Id id, Severity severity, std::string_view message, std::string fix) {
  const auto index = gpu.get<"index">();
  const auto bus = gpu.get<"pci.bus_id">();
  // A bus id has been parsed, so it is safe in a command that someone will paste.
  const std::string address = bus.value_or(std::to_string(index.value_or(0)));
  constexpr std::string_view blank = "{gpu}";
  for (auto at = fix.find(blank); at != std::string::npos; at = fix.find(blank)) fix.replace(at, blank.size(), address);
  const std::string who = !index ? "the card at " + address
                          : bus  ? formatted("{} ({})", gpu.label(), *bus)
                                 : gpu.label();
  add(id, severity, formatted("{} {}", who, message), std::move(fix));
  if (index) findings.back().gpu = *index;
}

const Gpu* gpu_at(const Machine& machine, std::string_view bus_id) {
  const auto found =
      std::ranges::find_if(machine.gpus, [&](const Gpu& gpu) { return gpu.get<"pci.bus_id">() == bus_id; });
  return found == machine.gpus.end() ? nullptr : &*found;
}

}  // namespace checks

namespace {

template <FieldName... names>
bool has_any(const Gpu& gpu) {
  return (gpu.reading(names.id).has_value() || ...);
}

struct GpuCheck {
  std::string_view topic;
  bool (*can_tell)(const Gpu& gpu);
  void (*run)(checks::Report& report, const Gpu& gpu);
};

constexpr GpuCheck gpu_checks[] = {
    {"memory errors", has_any<"ecc.errors.uncorrected.volatile.total", "ecc.errors.uncorrected.aggregate.total">,
     checks::memory},
    {"spare memory", has_any<"remapped_rows.pending", "remapped_rows.failure", "retired_pages.pending">,
     checks::spare_rows},
    {"need of a reset", has_any<"gpu_recovery_action">, checks::recovery},
    {"slowdowns",
     has_any<"clocks_event_reasons.hw_slowdown", "clocks_event_reasons.hw_thermal_slowdown",
             "clocks_event_reasons.sw_thermal_slowdown">,
     checks::slowdown},
    {"PCIe lanes", has_any<"pcie.link.width.current">, checks::pcie_link},
    {"NVLinks", [](const Gpu& gpu) { return gpu.links && !gpu.links->empty(); }, checks::nvlinks},
    {"fabric", has_any<"fabric.state", "fabric.health.summary">, checks::fabric},
};

void check_count(checks::Report& report, std::int64_t expected) {
  const auto answering = std::ranges::count_if(report.machine.gpus, is_present);
  const std::string message = formatted("expected {}, and found {} working", counted(expected, "GPU"), answering);
  if (answering < expected) {
    report.add(
        "gpu-missing", Severity::error, message,
        "count the cards with 'lspci -d 10de:'; for one that is not there, power-cycle the machine and reseat it");
  } else if (answering > expected) {
    report.add("gpu-count", Severity::error, message,
               "correct --expect-gpus, or the scheduler's description of this host");
  }
}

Diagnosis run_checks(const Machine& machine, const Expectations& expected) {
  checks::Report report{machine};
  Diagnosis diagnosis;
  const auto can_check = [&](std::string_view topic, bool possible) {
    (possible ? diagnosis.checked : diagnosis.unchecked).push_back(topic);
    return possible;
  };
  const Installation* installation = machine.installation.get();
  const auto tried = [&](Startup Installation::* startup) {
    return installation != nullptr && (installation->*startup).outcome != Startup::Outcome::untried;
  };
  // The order matters: a later check keeps quiet about what an earlier one has explained.
  if (can_check("driver", tried(&Installation::nvml))) checks::driver(report, *installation);
  if (can_check("GPUs answer", !machine.gpus.empty())) checks::answers(report);
  if (can_check("cards on the bus", installation != nullptr && !installation->cards.empty()))
    checks::cards(report, *installation);
  if (can_check("CUDA and its environment", tried(&Installation::cuda))) checks::cuda(report, *installation);
  if (can_check("CUDA's numbering", std::ranges::any_of(machine.gpus, has_any<"cuda.ordinal">)))
    checks::numbering(report);
  for (const GpuCheck& check : gpu_checks) {
    can_check(check.topic, std::ranges::any_of(machine.gpus, check.can_tell));
    for (const Gpu& gpu : machine.gpus) {
      if (gpu.answers()) check.run(report, gpu);
    }
  }
  if (can_check("kernel log", installation != nullptr && installation->xids)) checks::xids(report, *installation);
  if (machine.gpus.empty() && std::ranges::count(report.findings, Severity::error, &Finding::severity) == 0) {
    report.add("no-gpu", Severity::error, "the machine shows no GPU", "look for one with 'lspci -d 10de:'");
  }
  if (expected.gpus && can_check("number of GPUs", true)) check_count(report, *expected.gpus);
  diagnosis.findings = std::move(report.findings);
  return diagnosis;
}

}  // namespace

std::span<const std::string_view> finding_ids() { return checks::ids; }

Result<std::string_view> parse_finding_id(std::string_view text) {
  const std::string id = lower(trim(text));
  const auto known = std::ranges::find(finding_ids(), id);
  if (known != finding_ids().end()) return *known;
  return bad_input("no finding has the id {}{}", in_quotes(text), suggestion(id, finding_ids()));
}

Request diagnosis_request() {
  return {{field("state"),
           field("name"),
           field("uuid"),
           field("pci.bus_id"),
           field("cuda.ordinal"),
           field("driver_version"),
           field("cuda_version"),
           field("vbios_version"),
           field("ecc.mode.current"),
           field("mig.mode.current"),
           field("ecc.errors.uncorrected.volatile.total"),
           field("ecc.errors.uncorrected.aggregate.total"),
           field("ecc.errors.uncorrected.aggregate.sram.thresholdExceeded"),
           field("remapped_rows.correctable"),
           field("remapped_rows.uncorrectable"),
           field("remapped_rows.pending"),
           field("remapped_rows.failure"),
           field("retired_pages.pending"),
           field("gpu_recovery_action"),
           field("clocks_event_reasons.hw_slowdown"),
           field("clocks_event_reasons.hw_thermal_slowdown"),
           field("clocks_event_reasons.hw_power_brake_slowdown"),
           field("clocks_event_reasons.sw_thermal_slowdown"),
           field("temperature.gpu"),
           field("clocks.current.sm"),
           field("clocks.max.sm"),
           field("pstate"),
           field("pcie.link.width.current"),
           field("pcie.link.width.max"),
           field("pcie.link.width.hostmax"),
           field("memory.shared_with_host"),
           field("c2c.mode"),
           field("fabric.state"),
           field("fabric.status"),
           field("fabric.health.summary")},
          {.instances = true, .links = true}};
}

std::vector<Diagnosis> diagnose(std::span<const Machine> fleet, const Expectations& expected) {
  std::vector<Diagnosis> diagnoses;
  for (const Machine& machine : fleet) diagnoses.push_back(run_checks(machine, expected));
  checks::odd_ones_out(fleet, diagnoses);
  for (Diagnosis& diagnosis : diagnoses) std::ranges::stable_sort(diagnosis.findings, {}, &Finding::severity);
  return diagnoses;
}

Diagnosis diagnose(const Machine& machine, const Expectations& expected) {
  return diagnose(std::span(&machine, 1), expected).front();
}

}  // namespace gpuscope
