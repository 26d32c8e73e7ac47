// What a fleet keeps of one report: each GPU's verdict, and the figures to compare.
#include "base/text.hpp"
#include "features/card_test/fleet/fleet.hpp"
#include "features/card_test/judge/expected.hpp"
#include "features/card_test/judge/health.hpp"
#include "features/card_test/judge/judge.hpp"
#include "features/card_test/judge/pcie.hpp"
#include "features/card_test/judge/sensors.hpp"
#include "features/card_test/measure/results.hpp"
#include "features/card_test/text.hpp"
#include "health/designs.hpp"
#include "output/readings.hpp"

namespace gpuscope::card_test {
namespace {

using Measurements = std::vector<Measurement>;

constexpr FieldId identity_fields[] = {field("index"),      field("mig.index"),      field("name"),
                                       field("uuid"),       field("serial"),         field("board_part_number"),
                                       field("pci.bus_id"), field("driver_version"), field("vbios_version")};

bool is_copy_test(std::string_view id) { return id.ends_with("-copy"); }

/// A card with a bridge reaches one peer over NVLink, and the others over PCIe.
bool points_to_nvlink(const TestResult& test) {
  const auto is_over_nvlink = [](const TestFigure& copy) { return copy.nvlinks > 0; };
  const auto slow = std::ranges::find_if(test.figures, falls_short);
  if (slow != test.figures.end()) return is_over_nvlink(*slow);
  return !test.figures.empty() && std::ranges::all_of(test.figures, is_over_nvlink);
}

NextStep next_step_of(const CardTestReport& report, const GpuTestReport& gpu) {
  if (gpu.verdict == TestVerdict::pass) return NextStep::none;
  if (gpu.verdict == TestVerdict::incomplete) return NextStep::test_again;
  const Gpu& latest = gpu.after ? *gpu.after : gpu.before;
  const auto is_set = [&](FieldId flag) { return latest.reading(flag) == Value(true); };
  if (std::ranges::any_of(beyond_repair_flags, is_set)) return NextStep::rma;
  NextStep step = NextStep::run_doctor;  // Unless a test tells more than its health does.
  for (const TestResult& test : gpu.tests) {
    if (test.verdict != gpu.verdict) continue;
    const bool is_slow = test.verdict == TestVerdict::slow;
    if (is_copy_test(test.id) && (is_slow || !test.faults.empty())) {
      step = points_to_nvlink(test) ? NextStep::check_nvlink : NextStep::check_slot;
    } else if (is_slow) {
      const bool has_cause = !report.exclusive || !causes_of_shortfall(report, gpu.before, test).empty();
      return has_cause ? NextStep::remove_cause : NextStep::rma;
    } else if (!test.faults.empty()) {
      return NextStep::rma;
    }
  }
  return step;
}

GpuOutcome outcome_of(const CardTestReport& report, const GpuTestReport& gpu) {
  return {gpu.verdict, gpu.reason, next_step_of(report, gpu)};
}

void measure_settings(const GpuTestReport& gpu, Measurements& into) {
  if (const auto watts = gpu.before.get<"enforced.power.limit">()) {
    into.push_back({{"power limit", "W", health::setting_tolerance}, *watts, NextStep::set_power_limit});
  }
  if (const TestResult* test = measured_test(gpu, "memory-speed")) {
    // A sample may have come before the load, so the highest counts.
    auto megahertz = highest(test->samples, &TestSample::memory_clock_mhz);
    if (const auto peak = gpu.before.get<"clocks.max.memory">()) {
      megahertz = std::min(megahertz.value_or(static_cast<double>(*peak)), static_cast<double>(*peak));
    }
    if (megahertz) into.push_back({{"memory clock", "MHz", {.share = 0.1}}, *megahertz, NextStep::check_clocks});
  }
}

void measure_link(const CardTestReport& report, const GpuTestReport& gpu, Measurements& into) {
  const TestResult* test = measured_test(gpu, "host-copy");
  if (test == nullptr || !health::depends_on_pcie(gpu.before)) return;
  const health::PcieLink link = link_under_load(report, gpu.before, *test);
  if (link.generation < 1 || link.lanes < 1) return;
  into.push_back({{"PCIe generation", "", health::step_tolerance, /*depends_on_slot=*/true},
                  static_cast<double>(link.generation),
                  NextStep::check_slot});
  into.push_back({{"PCIe width", "lanes", health::step_tolerance, /*depends_on_slot=*/true},
                  static_cast<double>(link.lanes),
                  NextStep::check_slot});
}

/// A card is still warming up for some minutes, so runs of unlike lengths are not compared.
std::string_view length_of_load(const TestResult& sustained) {
  if (sustained.seconds < 60) return "under 1 min";
  return sustained.seconds < 300 ? "1-5 min" : "5+ min";
}

void measure_heat(const GpuTestReport& gpu, Measurements& into) {
  constexpr auto higher = health::Tolerance::Worse::higher;
  const auto add = [&](std::string name, std::string_view unit, double amount, std::optional<double> value) {
    if (!value) return;
    into.push_back({{std::move(name), unit, {.worse = higher, .amount = amount}}, *value, NextStep::check_cooling});
  };
  const TestResult* sustained = measured_test(gpu, sustained_id);
  if (sustained == nullptr) {
    // A job that ran just before may have left the card warm, hence the wider tolerance.
    const TestResult* test = measured_test(gpu, "arithmetic-speed");
    if (test != nullptr) add("temperature", "°C", 30, highest(test->samples, &TestSample::temperature));
    return;
  }
  const auto samples = under_load(*sustained);
  const std::string_view length = length_of_load(*sustained);
  add(formatted("temperature ({})", length), "°C", 20, highest(samples, &TestSample::temperature));
  add(formatted("memory temperature ({})", length), "°C", 20, highest(samples, &TestSample::memory_temperature));
  // At the power limit, a card is doing what it should.
  const auto share = std::max(share_throttled(samples, "sw_thermal_slowdown"), share_throttled(samples, "hw_slowdown"));
  if (share) add(formatted("time throttled ({})", length), "%", 10, 100 * *share);
}

void measure_clock(const GpuTestReport& gpu, Measurements& into) {
  const TestResult* test = measured_test(gpu, "arithmetic-speed");
  if (test == nullptr || highest_clock(*test) <= 0) return;
  into.push_back({{"SM clock", "MHz", {.share = 0.15}}, highest_clock(*test), NextStep::check_clocks});
}

std::string speed_name(const Gpu& gpu, const TestResult& test, const TestFigure& figure) {
  if (test.id == "host-copy") return "copy " + figure.name;
  if (test.id == "memory-speed") {
    // GDDR keeps its ECC bits among the data, which costs bandwidth.
    const bool saves_ecc = gpu.get<"ecc.mode.current">() == false && gpu.get<"memory.bus_width">().value_or(0) < 1024;
    return formatted("memory {}{}", figure.name, saves_ecc ? " (ECC off)" : "");
  }
  const std::string name =
      figure.instruction == "fma" ? figure.name : formatted("{} {}", figure.name, figure.instruction);
  return test.id == sustained_id ? formatted("{} ({})", name, length_of_load(test)) : name;
}

/// The median, since one slow GPU has a part in a copy of each of the others. Over PCIe the route decides the speed.
void measure_nvlink_copies(const TestKind& kind, const TestResult& test, Measurements& into) {
  std::map<std::int64_t, std::vector<double>> by_links;
  for (const TestFigure& copy : test.figures) {
    if (copy.nvlinks > 0) by_links[copy.nvlinks].push_back(copy.measured);
  }
  for (const auto& [links, speeds] : by_links) {
    into.push_back({{"copy over " + counted(links, "NVLink"), "GB/s", kind.tolerance},
                    median(speeds),
                    NextStep::check_nvlink,
                    kind.id,
                    !test.hindrances.empty()});
  }
}

void measure_speeds(const GpuTestReport& gpu, bool with_host_copies, Measurements& into) {
  for (const TestKind& kind : test_kinds()) {
    const TestResult* test = measured_test(gpu, kind.id);
    if (test == nullptr || kind.expect == nullptr || (kind.id == "host-copy" && !with_host_copies)) continue;
    if (kind.id == peer_copy_id) {
      measure_nvlink_copies(kind, *test, into);
      continue;
    }
    const bool is_copy = is_copy_test(kind.id);
    for (const TestFigure& figure : test->figures) {
      if (figure.unit != "GB/s" && figure.unit != "TFLOP/s") continue;
      into.push_back(
          {{speed_name(gpu.before, *test, figure), figure.unit == "GB/s" ? "GB/s" : "TFLOP/s", kind.tolerance,
            /*depends_on_slot=*/is_copy},
           figure.measured,
           is_copy ? NextStep::check_slot : NextStep::rma,
           kind.id,
           !test->hindrances.empty()});
    }
  }
}

// The makers of GeForce boards choose their own limits and coolers, and their owners the slots.
bool has_comparable_link(const CardTestReport& report, const Gpu& gpu) {
  return !health::is_geforce(gpu) && !contains(report.ignored_findings, "link-degraded");
}

Measurements measurements_of(const CardTestReport& report, const GpuTestReport& gpu) {
  Measurements measurements;
  if (is_part_of_a_gpu(gpu.before) || !gpu.before.get<"name">() || !gpu.after) return measurements;
  const bool with_links = has_comparable_link(report, gpu.before);
  if (!health::is_geforce(gpu.before)) {
    measure_settings(gpu, measurements);
    measure_heat(gpu, measurements);
    measure_clock(gpu, measurements);
  }
  if (with_links) measure_link(report, gpu, measurements);
  measure_speeds(gpu, with_links, measurements);
  return measurements;
}

std::string kind_of_gpu(const CardTestReport& report, const Gpu& gpu) {
  std::string kind = short_name(gpu, false);
  const auto watts = gpu.get<"enforced.power.limit">();
  if (health::is_geforce(gpu) && watts) kind += formatted(" at {:.0f} W", *watts);
  if (gpu.get<"protected_memory.total">().value_or(0) > 0) kind += ", confidential computing";
  if (report.machine.origin != Origin::measured) kind += ", simulated";
  return kind;
}

TestedGpu summarize_gpu(const CardTestReport& report, const GpuTestReport& gpu) {
  const auto gpus_of_host = report.gpus.size() + report.left_out.size() -
                            std::ranges::count_if(report.gpus, [](const GpuTestReport& row) { return !row.after; });
  TestedGpu tested{.kind = kind_of_gpu(report, gpu.before),
                   .slot = health::slot_name(gpu.before.get<"index">().value_or(0), gpus_of_host,
                                             health::is_in_virtual_machine(gpu.before)),
                   .measurements = measurements_of(report, gpu),
                   .in_own_report = outcome_of(report, gpu)};
  tested.alone = tested.in_own_report;
  if (!gpu.errors.empty()) tested.health_fix = gpu.errors.front().fix;
  tested.compares_every_speed = !tested.measurements.empty() && has_comparable_link(report, gpu.before);
  tested.measurements.shrink_to_fit();
  for (const FieldId id : identity_fields) tested.identity.set(id, gpu.before.reading(id));
  for (const TestResult& test : gpu.tests) {
    if (!test.hindrances.empty()) tested.hindrance = test.hindrances.front();
    std::ranges::move(wrong_words(test), std::back_inserter(tested.wrong_words));
  }
  return tested;
}

}  // namespace

TestedHost summarize(const CardTestReport& report) {
  TestedHost host{
      .machine = report.machine, .left_out = report.left_out, .problems = report.problems, .planted = report.planted};
  for (const GpuTestReport& gpu : report.gpus) host.gpus.push_back(summarize_gpu(report, gpu));
  if (contains(report.gpus, TestVerdict::slow, &GpuTestReport::verdict)) {
    CardTestReport again = report;
    judge(again, Likeness::left_to_fleet);
    for (std::size_t i = 0; i < again.gpus.size(); ++i) host.gpus[i].alone = outcome_of(again, again.gpus[i]);
  }
  return host;
}

}  // namespace gpuscope::card_test
