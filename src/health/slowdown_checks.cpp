// Clocks that are held down, by nvml.h's clocks event reasons. A busy card at its power cap is doing what it should.
#include "base/text.hpp"
#include "base/units.hpp"
#include "health/activity.hpp"
#include "health/check.hpp"
#include "health/pcie_link.hpp"

namespace gpuscope::health {
namespace {

using enum Severity;

constexpr const char* cool_gpu =
    "check its fans, airflow and heat sink, and follow it with 'gpuscope watch temperature.gpu -i {gpu}'";
constexpr const char* feed_gpu =
    "check the power supplies and its cables, and follow it with 'gpuscope watch throttle_reasons -i {gpu}'";

struct Slowdown {
  FieldId flag;
  std::optional<FieldId> counter;  ///< Of the time that it has been in force, if that can make it an error
  std::string_view culprit;
  const char* fix;
};

constexpr FieldId software_thermal = field("clocks_event_reasons.sw_thermal_slowdown");

// The worst first. The hardware also reports a bare slowdown for a moment while it changes clocks.
constexpr Slowdown slowdowns[] = {
    {field("clocks_event_reasons.hw_thermal_slowdown"), field("clocks_event_reasons_counters.hw_thermal_slowdown"),
     "the hardware, for heat", cool_gpu},
    {field("clocks_event_reasons.hw_power_brake_slowdown"),
     field("clocks_event_reasons_counters.hw_power_brake_slowdown"), "the power supply's brake", feed_gpu},
    {software_thermal, std::nullopt, "the driver, for heat", cool_gpu},
    {field("clocks_event_reasons.hw_slowdown"), std::nullopt, "the hardware", feed_gpu}};

// For one sample DCGM only warns. A minute in all has either lasted or recurred.
constexpr std::chrono::seconds lasting_slowdown{60};
constexpr std::chrono::seconds long_past_slowdown{600};

std::chrono::seconds time_slowed(const Gpu& gpu, const Slowdown& slowdown) {
  const double seconds = slowdown.counter ? as<double>(gpu.reading(*slowdown.counter)).value_or(0) : 0;
  return std::chrono::seconds(static_cast<std::int64_t>(seconds));
}

const Slowdown* slowdown_in_force(const Gpu& gpu) {
  const auto* found =
      std::ranges::find_if(slowdowns, [&](const Slowdown& known) { return gpu.reading(known.flag) == Value(true); });
  return found != std::end(slowdowns) ? found : nullptr;
}

bool is_slowed(const Gpu& gpu) { return slowdown_in_force(gpu) != nullptr; }

// Laptops raise the driver's thermal flag while they idle on battery.
bool is_idle_and_cool(const Gpu& gpu) {
  const auto celsius = gpu.get<"temperature.gpu">();
  if (!celsius) return gpu.get<"clocks_event_reasons.gpu_idle">() == true;
  return *celsius < 70 && gpu.get<"utilization.gpu">().value_or(0) < 50;
}

// A laptop's GPU reports such a figure for a moment as it wakes, so it counts only while the driver acts on it.
bool has_failed_power_sensor(const Gpu& gpu) {
  return share_of_power_limit(gpu).value_or(0) > 3 && is_under_load(gpu) &&
         gpu.get<"clocks_event_reasons.sw_power_cap">() == true;
}

void add_failed_power_sensor(Report& report, const Gpu& gpu) {
  report.add(
      gpu, "throttled", warning,
      formatted("is slowed by its power cap for a draw of {}, which cannot be true with a limit of {}",
                reading_text(gpu, field("power.draw")), reading_text(gpu, power_limit_field(gpu))),
      "power-cycle the machine, and update its firmware and the driver; if it stays, the power sensor has failed");
}

void check_slowdown(Report& report, const Gpu& gpu) {
  const Slowdown& slowdown = *slowdown_in_force(gpu);
  if (slowdown.flag == software_thermal && has_failed_power_sensor(gpu)) return add_failed_power_sensor(report, gpu);
  std::string message = formatted("is slowed by {} ({})", slowdown.culprit, describe(slowdown.flag).name);
  if (slowdown.flag == software_thermal && is_idle_and_cool(gpu) &&
      gpu.get<"clocks_event_reasons.hw_slowdown">() != true) {
    const std::string heat = gpu.get<"temperature.gpu">() ? " at " + reading_text(gpu, field("temperature.gpu")) : "";
    report.add(gpu, "throttled", note, formatted("{}, though it is idle{}", message, heat),
               "nothing, unless it stays so under load");
    return;
  }
  const auto time = time_slowed(gpu, slowdown);
  if (time >= lasting_slowdown)
    message += formatted(", and has been for {} since the driver loaded", human_duration(time));
  if (gpu.get<"clocks.max.sm">() && gpu.get<"clocks.current.sm">()) {
    message += formatted(": it is at {} and runs at {} of {}", reading_text(gpu, field("temperature.gpu")),
                         reading_text(gpu, field("clocks.current.sm")), reading_text(gpu, field("clocks.max.sm")));
  }
  report.add(gpu, "throttled", time >= lasting_slowdown ? error : warning, message, slowdown.fix);
}

// A card that overheats under load is cool again by the time that anyone looks.
void check_past_slowdowns(Report& report, const Gpu& gpu) {
  if (is_slowed(gpu)) return;
  for (const Slowdown& slowdown : slowdowns) {
    const auto time = time_slowed(gpu, slowdown);
    if (time < lasting_slowdown) continue;
    report.add(gpu, "throttled", time >= long_past_slowdown ? warning : note,
               formatted("has spent {} slowed by {} since the driver loaded ({})", human_duration(time),
                         slowdown.culprit, describe(*slowdown.counter).name),
               slowdown.fix);
  }
}

// A healthy GPU under load runs far below its peak clock only by a setting, or while it draws about its power limit.
void check_stuck_clock(Report& report, const Gpu& gpu) {
  const auto now = gpu.get<"clocks.current.sm">();
  const auto peak = gpu.get<"clocks.max.sm">();
  if (!now || !peak || *now == 0 || 3 * *now >= *peak || !is_under_load(gpu) || is_slowed(gpu)) return;
  if (gpu.get<"clocks_event_reasons.applications_clocks_setting">() == true) return;
  if (has_failed_power_sensor(gpu)) return add_failed_power_sensor(report, gpu);
  if (share_of_power_limit(gpu).value_or(0) >= near_power_limit) return;
  report.add(gpu, "throttled", warning,
             formatted("is under load, and runs at only {} of {} while it draws {}",
                       reading_text(gpu, field("clocks.current.sm")), reading_text(gpu, field("clocks.max.sm")),
                       reading_text(gpu, field("power.draw"))),
             "if its clocks were locked, run 'sudo nvidia-smi -i {gpu} --reset-gpu-clocks'; otherwise check its power "
             "supply and cables, and power-cycle the machine");
}

/// Why a GPU that is not yet slowed is too hot; empty if it is not. No GPU is made to run at 95 °C.
std::string_view sign_of_bad_cooling(const Gpu& gpu) {
  constexpr std::int64_t hot = 80;
  const auto celsius = gpu.get<"temperature.gpu">().value_or(0);
  const auto threshold = gpu.get<"temperature.threshold.slowdown">().value_or(0);
  if (celsius < hot) return "";
  if (celsius >= (threshold >= hot ? threshold : 95)) return "where the hardware cuts its clocks";
  if (gpu.get<"fan.speed">() == 0) return "and its fan stands still";
  return has_no_job(gpu) ? "though it is idle (unless a job has only just ended)" : "";
}

void check_heat(Report& report, const Gpu& gpu) {
  const std::string_view sign = sign_of_bad_cooling(gpu);
  if (sign.empty() || is_slowed(gpu)) return;
  report.add(gpu, "gpu-hot", warning, formatted("is at {}, {}", reading_text(gpu, field("temperature.gpu")), sign),
             cool_gpu);
}

// Laptops set 75 °C or more. A firmware that sets far less slows the GPU under any load.
void check_temperature_limit(Report& report, const Gpu& gpu) {
  constexpr FieldId limit = field("temperature.threshold.max_operating");
  const auto celsius = as<std::int64_t>(gpu.reading(limit)).value_or(0);
  if (celsius < 40 || celsius > 65) return;  // From Ada on, nvidia-smi gives a margin near 0 in its place.
  report.add(gpu, "throttled", warning,
             formatted("is slowed by the driver from {} on, which any load reaches ({})", reading_text(gpu, limit),
                       describe(limit).name),
             "update the machine's firmware, and choose its performance profile");
}

// Sites lower the limit by up to a third to save power. At 200 of 700 W, an H200 multiplies matrices at a sixth of its
// clock.
void check_power_limit(Report& report, const Gpu& gpu) {
  constexpr double most_in_a_laptop = 175;  // Whose firmware lowers it by far on battery.
  const auto limit = as<double>(gpu.reading(power_limit_field(gpu)));
  const auto usual = gpu.get<"power.default_limit">();
  if (power_limit_ratio(gpu) >= 0.4 || *usual <= most_in_a_laptop) return;
  report.add(gpu, "throttled", warning,
             formatted("has a power limit of {:.0f} W, against {:.0f} W by default, so heavy work runs far slower",
                       *limit, *usual),
             gpu.get<"power.limit">().value_or(0) > *limit
                 ? "the machine imposes it, and nvidia-smi cannot lift it: check the BMC's power cap and the power "
                   "supplies, or ask the provider"
                 : formatted("unless that is meant, run 'sudo nvidia-smi -i {{gpu}} -pl {:.0f}'", *usual));
}

constexpr Check slowdown_table[] = {
    {.topic = "slowdowns",
     .needs = {field("clocks_event_reasons.hw_slowdown"), field("clocks_event_reasons.hw_thermal_slowdown"),
               field("clocks_event_reasons.hw_power_brake_slowdown"), software_thermal}},
    {.ids = {"throttled"},
     .uses = {field("utilization.gpu")},
     .quotes = {field("clocks_event_reasons_counters.hw_thermal_slowdown"),
                field("clocks_event_reasons_counters.hw_power_brake_slowdown"), field("temperature.gpu"),
                field("clocks.current.sm"), field("clocks.max.sm"), field("clocks_event_reasons.sw_power_cap"),
                field("power.draw"), field("enforced.power.limit"), field("clocks_event_reasons.gpu_idle")},
     .applies = is_slowed,
     .of_gpu = check_slowdown,
     .has_data = [](const Report&) { return true; }},
    {.ids = {"throttled"},
     .needs = {field("clocks_event_reasons_counters.hw_thermal_slowdown"),
               field("clocks_event_reasons_counters.hw_power_brake_slowdown")},
     .cost = Check::Cost::slow,
     .of_gpu = check_past_slowdowns},
    {.ids = {"throttled"},
     .needs = {field("clocks.current.sm")},
     .quotes = {field("clocks.max.sm"), field("clocks_event_reasons.applications_clocks_setting")},
     .cost = Check::Cost::slow,
     .of_gpu = check_stuck_clock},
    {.ids = {"throttled"},
     .needs = {field("temperature.threshold.max_operating")},
     .cost = Check::Cost::slow,
     .of_gpu = check_temperature_limit},
    {.ids = {"throttled"},
     .needs = {field("power.default_limit")},
     .quotes = {field("power.limit"), field("enforced.power.limit")},
     .cost = Check::Cost::slow,
     .of_gpu = check_power_limit},
    {.topic = "temperature",
     .ids = {"gpu-hot"},
     .needs = {field("temperature.gpu")},
     .quotes = {field("temperature.threshold.slowdown"), field("fan.speed"), field("memory.used"),
                field("utilization.encoder"), field("utilization.decoder")},
     .cost = Check::Cost::slow,
     .of_gpu = check_heat},
};

}  // namespace

constexpr std::span<const Check> slowdown_checks = slowdown_table;

}  // namespace gpuscope::health
