#include "features/card_test/judge/expected.hpp"

#include <gpuscope/architecture.hpp>
#include <map>

#include "base/text.hpp"
#include "features/card_test/judge/pcie.hpp"
#include "features/card_test/judge/sensors.hpp"
#include "features/card_test/tests.hpp"
#include "health/activity.hpp"
#include "health/designs.hpp"
#include "model/pcie.hpp"

namespace gpuscope::card_test {
namespace {

/// The speeds of one compute capability; 0 is unknown. Operations count multiplications and additions, in one clock on
/// one SM. They come from the CUDA Programming Guide's table of throughputs and from the data sheets.
struct Rates {
  Capability capability;
  int fp64_operations;
  int tensor_operations;  ///< Dense, on 16 bits with FP32 sums
  double nvlink;          ///< GB/s of one link in one direction
  double nvlink_share;    ///< Of that, what copies are reported to reach, or a cautious figure
};

// clang-format off
constexpr Rates rates_table[] = {
  {{6, 0}, 64, 0, 20, 0.65},
  {{6, 1}, 8, 0, 0, 0},
  {{7, 0}, 64, 1024, 25, 0.65},
  {{7, 5}, 4, 1024, 25, 0.65},
  {{8, 0}, 64, 2048, 25, 0.78},
  {{8, 6}, 4, 1024, 14.0625, 0.65},
  {{8, 9}, 4, 1024, 0, 0},
  {{9, 0}, 128, 4096, 25, 0.85},
  {{10, 0}, 128, 8192, 50, 0.65},
  {{10, 3}, 0, 8192, 50, 0.65},
  {{12, 0}, 4, 1024, 0, 0},
};
// clang-format on

// The driver does not tell when a product's units are held back, so these go by words of its name. An unlisted card of
// 7.5, 8.6, 8.9 or 12.0 is held to half the tensor rate, which is GeForce's.
constexpr std::string_view full_tensor_rate[] = {"T4", "A2", "A10", "A16", "A40", "A6000", "L4", "L40S"};
constexpr std::string_view capped_fp64[] = {"H20", "H800"};
constexpr std::string_view capped_tensor[] = {"H20"};
constexpr std::string_view capped_throughout[] = {"CMP", "P102", "P104", "P106"};

bool is_named(const Gpu& gpu, std::span<const std::string_view> words) {
  std::string name = gpu.get<"name">().value_or("");
  std::ranges::replace(name, '-', ' ');
  const auto parts = split(name, ' ');
  return std::ranges::find_first_of(parts, words) != parts.end();
}

Capability capability_of(const Gpu& gpu) { return gpu.get<"compute_cap">().map(Capability::of).value_or(Capability{}); }

Rates rates_of(const Gpu& gpu) {
  const auto* found = std::ranges::find(rates_table, capability_of(gpu), &Rates::capability);
  return found == std::end(rates_table) ? Rates{} : *found;
}

bool is_virtual(const Gpu& gpu) { return gpu.get<"virtualization_mode">() == "vgpu"; }

/// A peak, and the share of it that a healthy card reaches. Either is 0 if it is unknown.
struct Ceiling {
  double peak = 0;
  double share = 0;
};

void set_ceiling(TestFigure& figure, Ceiling ceiling) {
  if (ceiling.peak <= 0) return;
  figure.peak = ceiling.peak;
  if (ceiling.share > 0) figure.expected = ceiling.peak * ceiling.share;
}

/// In GB/s. The shares are what pinned copies reach on healthy hosts.
Ceiling pcie_ceiling(const health::PcieLink& link) {
  constexpr double shares[] = {0.7, 0.7, 0.76, 0.8, 0.8};
  if (link.generation < 1) return {};
  return {pcie_speed(link.generation, link.lanes),
          link.generation <= std::ssize(shares) ? shares[link.generation - 1] : 0};
}

const GpuTestReport* receiver_of(const CardTestReport& report, const TestFigure& copy) {
  const auto found = std::ranges::find_if(
      report.gpus, [&](const GpuTestReport& gpu) { return copy.peer && gpu.before.get<"index">() == *copy.peer; });
  return found == report.gpus.end() ? nullptr : &*found;
}

/// What decides the speed of a copy between two GPUs. Nothing where that is not known.
std::optional<std::string> route_of(const CardTestReport& report, const GpuTestReport& sender, const TestFigure& copy) {
  const GpuTestReport* receiver = receiver_of(report, copy);
  if (receiver == nullptr || is_part_of_a_gpu(sender.before)) return std::nullopt;
  const auto name = [](const GpuTestReport& gpu) { return gpu.before.get<"name">().value_or(""); };
  std::string route = formatted("{} {} {}", name(sender), name(*receiver), copy.nvlinks);
  if (copy.nvlinks > 0) return route;
  // A hypervisor hides the real way over PCIe.
  if (copy.pcie_path.empty() || health::is_in_virtual_machine(sender.before)) return std::nullopt;
  for (const GpuTestReport* end : {&sender, receiver}) {
    const TestResult* test = find_test(*end, peer_copy_id);
    if (test == nullptr) return std::nullopt;
    const health::PcieLink link = link_under_load(report, end->before, *test);
    route += formatted(" {}x{}", link.generation, link.lanes);
  }
  return formatted("{} {}", route, copy.pcie_path);
}

/// The fastest, since a copy cannot be faster than its route, and one slow GPU has a part in many pairs.
std::map<std::string, double> best_speed_by_route(const CardTestReport& report) {
  std::map<std::string, double> best;
  for (const GpuTestReport& sender : report.gpus) {
    const TestResult* test = find_test(sender, peer_copy_id);
    if (test == nullptr) continue;
    for (const TestFigure& copy : test->figures) {
      if (const auto route = route_of(report, sender, copy)) best[*route] = std::max(best[*route], copy.measured);
    }
  }
  return best;
}

Ceiling tensor_operations(const Gpu& gpu, const TestFigure& figure) {
  const Capability capability = capability_of(gpu);
  const double full = rates_of(gpu).tensor_operations;
  if (is_named(gpu, capped_tensor)) return {};
  if (figure.instruction == "wgmma") return {full, 0.97};
  // From Hopper on, mma.sync reaches only a part of what the large chips can do.
  if (capability.major >= 9 && capability.major < 12) return {full, 0};
  if (capability.minor == 0 && capability.major < 12) return {full, 0.85};
  if (is_named(gpu, full_tensor_rate)) return {full, 0.85};
  // Some of Turing have no tensor cores at all, and its GeForce rate is unconfirmed.
  return {full / 2, capability.major == 7 ? 0 : 0.85};
}

Ceiling operations_per_clock(const Gpu& gpu, const TestFigure& figure) {
  const Architecture* architecture = find_architecture(capability_of(gpu));
  if (architecture == nullptr || is_named(gpu, capped_throughout)) return {};
  // Only on Hopper have these kernels been measured.
  const double share = architecture->capability.major == 9 ? 0.97 : 0.85;
  if (equal_ignoring_case(figure.name, "FP32")) return {2.0 * architecture->cores_per_sm, share};
  if (!equal_ignoring_case(figure.name, "FP64")) return tensor_operations(gpu, figure);
  return is_named(gpu, capped_fp64) ? Ceiling{} : Ceiling{static_cast<double>(rates_of(gpu).fp64_operations), share};
}

/// A healthy card may run well under its peak clock at its default power limit, or where it does not boost.
bool holds_a_sound_clock(const Gpu& gpu, const TestResult& result) {
  if (stays_throttled(result.samples, "hw_slowdown")) return false;
  const auto peak = gpu.get<"clocks.max.sm">();
  const auto power_capped = share_throttled(result.samples, "sw_power_cap");
  if (!peak || !power_capped) return true;
  if (*power_capped > 0 && health::power_limit_ratio(gpu) >= 1 &&
      !stays_throttled(result.samples, "sw_thermal_slowdown")) {
    return true;
  }
  const auto usual = gpu.get<"clocks.default_applications.graphics">().value_or(*peak);
  return highest_clock(result) >= std::min(0.6 * static_cast<double>(*peak), 0.95 * static_cast<double>(usual));
}

}  // namespace

bool is_part_of_a_gpu(const Gpu& gpu) { return gpu.is_instance() || is_virtual(gpu); }

bool are_alike(const Gpu& one, const Gpu& other) {
  constexpr FieldId traits[] = {field("name"),
                                field("enforced.power.limit"),
                                field("ecc.mode.current"),
                                field("pcie.link.gen.max"),
                                field("pcie.link.width.max"),
                                field("pcie.link.width.hostmax")};
  return !is_part_of_a_gpu(one) && !is_part_of_a_gpu(other) &&
         std::ranges::all_of(traits, [&](FieldId id) { return one.reading(id) == other.reading(id); });
}

void expect_memory_speed(const CardTestReport& /*report*/, const Gpu& gpu, TestResult& result) {
  if (is_part_of_a_gpu(gpu) || gpu.get<"memory.shared_with_host">() == true) return;
  // GDDR loses more than HBM: some to ECC, and on GeForce some to a lower clock under CUDA.
  double share = gpu.get<"memory.bus_width">().value_or(0) >= 1024 ? 0.85 : 0.78;
  if (capability_of(gpu).major == 9) share = 0.92;
  if (find_architecture(capability_of(gpu)) == nullptr) share = 0;
  set_ceiling(result.figures.front(), {static_cast<double>(gpu.get<"memory.bandwidth">().value_or(0)) / 1e9, share});
}

void expect_host_copy(const CardTestReport& report, const Gpu& gpu, TestResult& result) {
  // Over the link to a Grace CPU, or encrypted for confidential computing, a copy has nothing to do with PCIe's speed.
  if (gpu.get<"c2c.mode">() == true || gpu.get<"protected_memory.total">().value_or(0) > 0) return;
  const health::PcieLink link = link_under_load(report, gpu, result);
  Ceiling ceiling = pcie_ceiling(link);
  if (is_part_of_a_gpu(gpu)) ceiling.share = 0;
  for (TestFigure& figure : result.figures) {
    figure.narrowest_link = printable(link.narrowest_at);
    // A USB4 port claims the first generation, whatever it carries.
    if (link.narrowest_at.empty() || figure.measured <= ceiling.peak) set_ceiling(figure, ceiling);
  }
}

void expect_peer_copy(const CardTestReport& report, const Gpu& gpu, TestResult& result) {
  const Rates rates = rates_of(gpu);
  const bool is_comparable = !is_virtual(gpu) && gpu.get<"protected_memory.total">().value_or(0) == 0;
  const double pcie_peak = pcie_ceiling(link_under_load(report, gpu, result)).peak;
  const auto best = best_speed_by_route(report);
  const GpuTestReport& sender =
      *std::ranges::find(report.gpus, &gpu, [](const GpuTestReport& row) { return &row.before; });
  for (TestFigure& figure : result.figures) {
    // Over PCIe it depends on the switches and the processors in between.
    const Ceiling nvlink{rates.nvlink * static_cast<double>(figure.nvlinks), is_comparable ? rates.nvlink_share : 0};
    set_ceiling(figure, figure.nvlinks > 0 ? nvlink : Ceiling{pcie_peak, 0});
    const auto route = is_comparable ? route_of(report, sender, figure) : std::nullopt;
    if (!route) continue;
    // Like pairs differ more over PCIe, where other devices' traffic gets in the way.
    const double of_like_pairs = best.at(*route) * (figure.nvlinks > 0 ? 0.85 : 0.6);
    if (of_like_pairs > figure.expected.value_or(0)) figure.expected = of_like_pairs;
  }
}

// The work in each clock and the clock itself are judged apart: a healthy clock is taken as it was held, and any other
// is replaced by the peak.
void expect_arithmetic_speed(const CardTestReport& /*report*/, const Gpu& gpu, TestResult& result) {
  const bool is_sound = holds_a_sound_clock(gpu, result);
  const auto reported = gpu.get<"clocks.max.sm">();
  const double peak_clock = reported ? static_cast<double>(*reported) : highest_clock(result);
  for (TestFigure& figure : result.figures) {
    if (figure.multiprocessors == 0) continue;
    // A GPU's timer that runs slow must not raise what is expected.
    const double megahertz = is_sound ? std::min(figure.clock_mhz, 1.02 * peak_clock) : peak_clock;
    const Ceiling each = operations_per_clock(gpu, figure);
    set_ceiling(figure, {each.peak * static_cast<double>(figure.multiprocessors) * megahertz / 1e6,
                         is_virtual(gpu) ? 0 : each.share});
  }
}

}  // namespace gpuscope::card_test
