// The health of one GPU.
#include "base/text.hpp"
#include "health/checks.hpp"
#include "model/values.hpp"

namespace gpuscope::checks {
namespace {

using enum Severity;

constexpr const char* reset_gpu = "stop its jobs and run 'sudo nvidia-smi --gpu-reset -i {gpu}', or reboot";
constexpr const char* replace_gpu =
    "take it out of service, and send its vendor the output of 'sudo nvidia-bug-report.sh'";

std::ptrdiff_t active_links(const Gpu& gpu) {
  return gpu.links ? std::ranges::count(*gpu.links, true, &Link::active) : 0;
}

bool reaches_switch(const Gpu& gpu) {
  return gpu.links && std::ranges::count(*gpu.links, Link::Remote::nvswitch, &Link::remote) != 0;
}

std::string reading_text(const Gpu& gpu, FieldId id) {
  const auto reading = gpu.reading(id);
  return reading ? human(id, *reading) : "unknown";
}

}  // namespace

void memory(Report& report, const Gpu& gpu) {
  const auto recent = gpu.get<"ecc.errors.uncorrected.volatile.total">().value_or(0);
  const auto ever = gpu.get<"ecc.errors.uncorrected.aggregate.total">().value_or(0);
  if (gpu.get<"ecc.errors.uncorrected.aggregate.sram.thresholdExceeded">() == true) {
    report.add(gpu, "ecc", error, "has had more uncorrected SRAM errors than NVIDIA allows", replace_gpu);
  } else if (recent > 0) {
    report.add(gpu, "ecc", error,
               formatted("has had {} since the driver loaded (ecc.errors.uncorrected.volatile.total)",
                         counted(recent, "uncorrected memory error")),
               formatted("{}; if they come back, replace it", reset_gpu));
  } else if (ever > 0) {
    report.add(gpu, "ecc", note,
               formatted("had {} before the driver loaded (ecc.errors.uncorrected.aggregate.total)",
                         counted(ever, "uncorrected memory error")),
               "nothing, unless the count rises; 'gpuscope diff' tells");
  }
}

void spare_rows(Report& report, const Gpu& gpu) {
  const std::string rows = formatted("remapped_rows.uncorrectable is {}, .correctable {}",
                                     reading_text(gpu, field("remapped_rows.uncorrectable")),
                                     reading_text(gpu, field("remapped_rows.correctable")));
  if (gpu.get<"remapped_rows.failure">() == true) {
    report.add(gpu, "row-remap", error, formatted("has failed to remap a bad row of memory ({})", rows), replace_gpu);
  } else if (gpu.get<"remapped_rows.pending">() == true) {
    report.add(gpu, "row-remap", error, formatted("has a bad row of memory whose remapping is pending ({})", rows),
               reset_gpu);
  } else if (gpu.get<"retired_pages.pending">() == true) {
    report.add(gpu, "row-remap", error, "has bad pages of memory whose retirement is pending (retired_pages.pending)",
               reset_gpu);
  }
}

void recovery(Report& report, const Gpu& gpu) {
  const std::string action = gpu.get<"gpu_recovery_action">().value_or("none");
  if (action == "none") return;
  report.add(gpu, "reset-needed", error, formatted("needs recovery: the driver asks for {}", in_quotes(action)),
             action.find("reboot") != std::string::npos ? "stop all jobs, and run 'sudo reboot'" : reset_gpu);
}

// A busy card at its power cap is doing what it should, so that is no finding.
void slowdown(Report& report, const Gpu& gpu) {
  struct Cause {
    FieldId sign;
    Severity severity;
    std::string_view warning;
    const char* fix;
  };
  constexpr const char* cool =
      "check its fans, airflow and heat sink, and follow it with 'gpuscope watch temperature.gpu -i {gpu}'";
  constexpr const char* feed =
      "check the power supplies and its cables, and follow it with 'gpuscope watch throttle_reasons -i {gpu}'";
  // The gravest first. The hardware also reports a bare slowdown for a moment while it changes clocks.
  static constexpr Cause causes[] = {
      {field("clocks_event_reasons.hw_thermal_slowdown"), error, "the hardware, for heat", cool},
      {field("clocks_event_reasons.hw_power_brake_slowdown"), error, "the power supply's brake", feed},
      {field("clocks_event_reasons.sw_thermal_slowdown"), warning, "the driver, for heat", cool},
      {field("clocks_event_reasons.hw_slowdown"), warning, "the hardware", feed}};
  const auto* cause =
      std::ranges::find_if(causes, [&](const Cause& known) { return gpu.reading(known.sign) == Value(true); });
  if (cause == std::end(causes)) return;
  report.add(gpu, "throttled", cause->severity,
             formatted("is slowed by {} ({}): it is at {} and runs at {} of {}", cause->warning,
                       describe(cause->sign).name, reading_text(gpu, field("temperature.gpu")),
                       reading_text(gpu, field("clocks.current.sm")), reading_text(gpu, field("clocks.max.sm"))),
             cause->fix);
}

// Only lanes count: an idle card lowers its generation.
void pcie_link(Report& report, const Gpu& gpu) {
  // Such a GPU's data does not go over its PCIe link, which is a token one.
  if (gpu.get<"memory.shared_with_host">() == true || gpu.get<"c2c.mode">() == true) return;
  const auto lanes = gpu.get<"pcie.link.width.current">();
  const auto card = gpu.get<"pcie.link.width.max">();
  const auto slot = gpu.get<"pcie.link.width.hostmax">();
  if (!lanes || !card || *lanes >= std::min(*card, slot.value_or(*card))) return;
  const bool dozing = parse_integer(gpu.get<"pstate">().value_or("p0").erase(0, 1)) >= 8;
  const std::string_view doubt = !slot    ? "; the slot may have no more"
                                 : dozing ? "; some cards shed lanes when idle"
                                          : "";
  report.add(
      gpu, "link-degraded", doubt.empty() ? warning : note,
      formatted("uses {} of its {} PCIe lanes{}{}", *lanes, *card, slot ? formatted(", in a slot of {}", *slot) : "",
                doubt),
      "under load, compare LnkCap and LnkSta in 'sudo lspci -vv -d 10de:'; reseat the card and its riser, and check "
      "that the firmware does not split the slot");
}

void nvlinks(Report& report, const Gpu& gpu) {
  if (!gpu.links || gpu.get<"mig.mode.current">() == true) return;  // MIG turns the links off.
  std::vector<int> down;
  for (const Link& link : *gpu.links) {
    if (!link.active) down.push_back(link.index);
  }
  std::ptrdiff_t best = 0;
  bool switched = false;
  for (const Gpu& like : report.machine.gpus) {
    if (like.get<"name">() != gpu.get<"name">()) continue;
    best = std::max(best, active_links(like));
    switched |= reaches_switch(like);
  }
  if (down.empty() || best == 0) return;
  // An NVSwitch board wires every link. Meshes leave some spare, and a card may have no bridge.
  const auto up = active_links(gpu);
  const bool broken = switched || (up > 0 && up < best);
  report.add(gpu, "nvlink-down", broken ? error : note,
             formatted("has {} of its {} NVLinks up; down: {}{}", up, gpu.links->size(), to_range_list(down),
                       broken ? "" : ", which may not be wired"),
             formatted("see 'nvidia-smi nvlink -e -i {{gpu}}'; {}; if the link stays down, reseat the bridge or board",
                       reset_gpu));
}

void fabric(Report& report, const Gpu& gpu) {
  const std::string state = gpu.get<"fabric.state">().value_or("completed");
  const std::string status = gpu.get<"fabric.status">().value_or("success");
  const bool cuda_works = report.machine.installation && report.machine.installation->cuda.works();
  if ((state != "completed" || status != "success") && !cuda_works && !report.has("fabric-manager")) {
    report.add(
        gpu, "fabric-manager", error,
        formatted("has not joined the NVSwitch fabric (state {}, status {})", state,
                  reading_text(gpu, field("fabric.status"))),
        formatted("install nvidia-fabricmanager at the driver's version ({}), and run 'sudo systemctl enable --now "
                  "nvidia-fabricmanager'",
                  reading_text(gpu, field("driver_version"))));
  }
  const std::string health = gpu.get<"fabric.health.summary">().value_or("healthy");
  if (health != "healthy") {
    report.add(gpu, "nvlink-down", warning,
               formatted("reports its fabric as {} (fabric.health.summary)", in_quotes(health)),
               "see 'gpuscope info -i {gpu}' and 'journalctl -u nvidia-fabricmanager'");
  }
}

void failed_launch(Report& report, const Gpu& gpu, const Error& cause) {
  report.add(
      gpu, "launch-failed", error, "does not run a test kernel: " + cause.message,
      formatted("see with 'gpuscope ps -i {{gpu}}' whether a job fills it or holds it alone; otherwise {}", reset_gpu));
}

}  // namespace gpuscope::checks
