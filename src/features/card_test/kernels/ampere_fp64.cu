// FP64 on the tensor cores. It stands alone because Hopper needs it and none of Ampere's other kernels.
#include "mma.cuh"

namespace gpuscope::card_test {

KERNEL __launch_bounds__(job_threads) ampere_fp64(Job job) {
  run_mma<m8_wide_shape, u64>(job, [](u64* c, const u64* a, const u64* b) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+l"(c[0]), "+l"(c[1])
                 : "l"(a[0]), "l"(b[0]));
  });
}

}  // namespace gpuscope::card_test
