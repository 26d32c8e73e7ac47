// The GPU is busy, and its kernels are the limit. Shares are of the time in which a kernel ran.
#include <cmath>

#include "base/text.hpp"
#include "features/bottleneck/causes.hpp"

namespace gpuscope::bottleneck::causes {
namespace {

// The best kernels reach a little over 90 % of a pipe or of the bandwidth, and a model runs other kernels between them.
constexpr double pipe_bound = 50;
constexpr double bandwidth_bound = 60;
/// Every kernel works out its addresses on the integer pipe, and those that gather or scatter half fill it.
constexpr double integer_pipe_bound = 75;
/// NVML's memory utilization is a share of the time. On HBM it is 1.3 times the share of the bandwidth.
constexpr double memory_time_bound = 85;

double busy_pipe(const Evidence& e) { return e.gpu.while_busy(e.gpu.arithmetic()); }
double busy_dram(const Evidence& e) { return e.gpu.while_busy(e.gpu.dram); }
double busy_sms(const Evidence& e) { return e.gpu.while_busy(e.gpu.sm); }

bool keeps_gpu_busy(const Evidence& e) { return e.other_gap < starved_gap && e.gpu.busy > 0; }

/// All that plain readings tell of kernels.
struct PlainSigns {
  explicit PlainSigns(const Evidence& e)
      : memory(e.gpu.while_busy(e.gpu.memory_utilization)),
        power(e.gpu.power_capped >= 50 ? 100 : e.gpu.while_busy(100 * e.gpu.power / e.gpu.power_limit)) {}

  [[nodiscard]] bool is_memory_bound() const { return memory >= memory_time_bound; }
  [[nodiscard]] bool is_light() const { return power < 35 && memory < 25; }
  [[nodiscard]] bool may_be_heavy() const { return !is_memory_bound() && !is_light(); }

  double memory;
  double power;  ///< Of the card's full power
};

/// Most SMs have no block, or the blocks have too few warps to hide any latency.
bool leaves_gpu_empty(const Evidence& e) {
  const double most_used = std::fmax(busy_pipe(e), busy_dram(e));
  return (busy_sms(e) < 45 && most_used < 40) || (e.gpu.while_busy(e.gpu.occupancy) < 10 && most_used < 15);
}

Fit fit_of_small_kernels(const Evidence& e) {
  if (!keeps_gpu_busy(e)) return Fit::no;
  if (e.gpu.has_gpm) return leaves_gpu_empty(e) ? Fit::likely : Fit::no;
  const PlainSigns signs(e);
  return (signs.power < 50 || std::isnan(signs.power)) && !signs.is_memory_bound() ? Fit::possible : Fit::no;
}

std::string reason_of_small_kernels(const Evidence& e) {
  const double sms = std::max(std::round(busy_sms(e) / 100 * e.gpu.sm_count), 1.0);
  const std::string share = e.gpu.sm_count > 0 ? formatted("{:.0f} of {:.0f} SMs", sms, e.gpu.sm_count)
                                               : percent(busy_sms(e)) + " of the SMs";
  return formatted("A kernel runs {} of the time, but on {}, at {} occupancy.", percent(e.gpu.busy), share,
                   percent(e.gpu.while_busy(e.gpu.occupancy)));
}

// Tensor cores are 8 to 16 times as fast as the FP32 pipe. The elementwise work around them keeps it under 25 % busy.
bool is_heavy_in_fp32(const Evidence& e) {
  const double fp32 = e.gpu.while_busy(e.gpu.fp32);
  return e.gpu.has_tensor_cores && fp32 >= 28 && e.gpu.fp32 >= 2 * e.gpu.tensor && e.gpu.fp32 >= 0.6 * e.gpu.dram &&
         e.gpu.fp32 >= e.gpu.arithmetic();
}

Fit fit_of_no_tensor_cores(const Evidence& e) {
  if (!e.gpu.has_gpm)
    return keeps_gpu_busy(e) && e.gpu.has_tensor_cores && PlainSigns(e).may_be_heavy() ? Fit::possible : Fit::no;
  if (!is_heavy_in_fp32(e)) return Fit::no;
  return keeps_gpu_busy(e) ? Fit::likely : Fit::minor;
}

bool fills_a_pipe(const Evidence& e) {
  const double bound = e.gpu.integer == e.gpu.arithmetic() ? integer_pipe_bound : pipe_bound;
  return busy_pipe(e) >= bound && busy_pipe(e) >= busy_dram(e);
}

Fit fit_of_compute(const Evidence& e) {
  if (!keeps_gpu_busy(e)) return Fit::no;
  if (e.gpu.has_gpm) return fills_a_pipe(e) ? Fit::likely : Fit::no;
  const PlainSigns signs(e);
  // Only arithmetic takes so much power with so little memory traffic.
  if (signs.power >= 85 && signs.memory < 50) return Fit::likely;
  return signs.may_be_heavy() ? Fit::possible : Fit::no;
}

std::string_view busiest_pipe(const GpuEvidence& gpu) {
  const double most = gpu.arithmetic();
  if (gpu.tensor == most) return "tensor cores are";
  if (gpu.fp64 == most) return "FP64 pipe is";
  if (gpu.fp32 == most) return "FP32 pipe is";
  return gpu.fp16 == most ? "FP16 pipe is" : "integer pipe is";
}

std::string reason_of_compute(const Evidence& e) {
  if (!e.gpu.has_gpm) return formatted("It draws {:.0f} W, with little memory traffic.", e.gpu.power);
  const std::string cap = e.gpu.power_capped >= 50 && e.gpu.clock > 0
                              ? formatted(", at the card's power limit ({:.0f} MHz)", e.gpu.clock)
                              : "";
  return formatted("The {} {} busy{}.", busiest_pipe(e.gpu), percent(busy_pipe(e)), cap);
}

Fit fit_of_memory_bandwidth(const Evidence& e) {
  if (!keeps_gpu_busy(e)) return Fit::no;
  if (e.gpu.has_gpm) return busy_dram(e) >= bandwidth_bound ? Fit::likely : Fit::no;
  const PlainSigns signs(e);
  if (signs.is_memory_bound()) return Fit::likely;
  return signs.memory >= bandwidth_bound ? Fit::possible : Fit::no;
}

std::string reason_of_memory_bandwidth(const Evidence& e) {
  if (!e.gpu.has_gpm)
    return formatted("Its memory is read or written {} of the time.", percent(e.gpu.memory_utilization));
  return formatted("Its kernels use {} of the memory bandwidth, and about 90 % can be reached.", percent(busy_dram(e)));
}

Fit fit_of_mixed(const Evidence& e) {
  if (!keeps_gpu_busy(e)) return Fit::no;
  if (e.gpu.has_gpm) return busy_sms(e) >= 30 ? Fit::likely : Fit::no;
  return PlainSigns(e).may_be_heavy() && fit_of_compute(e) != Fit::likely ? Fit::possible : Fit::no;
}

}  // namespace

const CauseRecord small_kernels{
    .cause = Cause::small_kernels,
    .id = "small-kernels",
    .word = "few SMs",
    .phrase = "small kernels",
    .fit = fit_of_small_kernels,
    .summary = [](const Evidence&) -> std::string { return "its kernels are too small to fill the GPU"; },
    .reason = reason_of_small_kernels,
    .fix = [](const Evidence&) -> std::string { return "a larger batch, or more blocks in each launch."; }};

const CauseRecord no_tensor_cores{
    .cause = Cause::no_tensor_cores,
    .id = "no-tensor-cores",
    .word = "FP32",
    .phrase = "unused tensor cores",
    .fit = fit_of_no_tensor_cores,
    .summary = [](const Evidence&) -> std::string { return "computes in FP32, without the tensor cores"; },
    .reason =
        [](const Evidence& e) {
          return formatted("The FP32 pipe is {} busy, and the tensor cores {}.", percent(e.gpu.while_busy(e.gpu.fp32)),
                           percent(e.gpu.while_busy(e.gpu.tensor)));
        },
    .fix = [](const Evidence& e) -> std::string {
      if (e.host.uses_xla)
        return "if the work is matrix products, bfloat16 arrays, or a jax_default_matmul_precision below \"highest\".";
      return "if the work is matrix products, BF16 (torch.autocast) or TF32 "
             "(torch.set_float32_matmul_precision(\"high\")).";
    }};

const CauseRecord compute{
    .cause = Cause::compute,
    .id = "compute",
    .word = "compute",
    .phrase = "arithmetic",
    .fit = fit_of_compute,
    .summary = [](const Evidence&) -> std::string { return "uses the GPU well, limited by arithmetic"; },
    .reason = reason_of_compute,
    .fix = [](const Evidence&) -> std::string {
      return "less arithmetic, or a lower precision. The card itself is the limit.";
    }};

const CauseRecord memory_bandwidth{
    .cause = Cause::memory_bandwidth,
    .id = "memory-bandwidth",
    .word = "memory",
    .phrase = "memory bandwidth",
    .fit = fit_of_memory_bandwidth,
    .summary = [](const Evidence&) -> std::string { return "uses the GPU well, limited by memory bandwidth"; },
    .reason = reason_of_memory_bandwidth,
    .fix = [](const Evidence&) -> std::string {
      return "fewer bytes: fused kernels (torch.compile, jax.jit or cupy.fuse), or smaller types.";
    }};

const CauseRecord mixed{
    .cause = Cause::mixed,
    .id = "mixed",
    .word = "mixed",
    .phrase = "a mix of limits",
    .fit = fit_of_mixed,
    .summary = [](const Evidence&) -> std::string { return "uses the GPU well, limited by no one thing"; },
    .reason =
        [](const Evidence& e) {
          return formatted(
              "Kernels run {} of the time, on {} of the SMs. No pipe and not the memory is near its limit.",
              percent(e.gpu.busy), percent(busy_sms(e)));
        },
    .fix = [](const Evidence&) -> std::string {
      return "a profiler, such as torch.profiler or Nsight Systems, shows which kernels take the time.";
    }};

}  // namespace gpuscope::bottleneck::causes
