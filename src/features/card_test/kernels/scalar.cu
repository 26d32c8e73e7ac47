// INT32, FP32 and FP64.
#include "device.cuh"
#include "scalar_pass.hpp"

namespace gpuscope::card_test {
namespace {

template <class T, class Bits, class MultiplyAdd>
__device__ void run_scalar(const Job& job, u32 depth, MultiplyAdd multiply_add) {
  run_job(job, [&](const Operands& operands, u32 flip) {
    return scalar_pass<T>(operands, threadIdx.x, depth, Bits{flip}, multiply_add);
  });
}

}  // namespace

/// Its speed is not measured, so it takes no depth, which spares the driver compiling that loop.
KERNEL __launch_bounds__(job_threads) scalar_int32(Job job) {
  run_scalar<u32, u32>(job, 0, [](u32 a, u32 b, u32 c) { return integer_multiply_add(a, b, c); });
}

KERNEL __launch_bounds__(job_threads) scalar_fp32(Job job) {
  run_scalar<float, u32>(job, job.depth, [](float a, float b, float c) { return __builtin_fmaf(a, b, c); });
}

KERNEL __launch_bounds__(job_threads) scalar_fp64(Job job) {
  run_scalar<double, u64>(job, job.depth, [](double a, double b, double c) { return __builtin_fma(a, b, c); });
}

}  // namespace gpuscope::card_test
