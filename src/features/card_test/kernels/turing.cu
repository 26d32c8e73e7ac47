// The tensor formats that came with Turing.
#include "mma.cuh"

namespace gpuscope::card_test {

KERNEL __launch_bounds__(job_threads) turing_fp16(Job job) {
  run_mma<m16_narrow_shape, u32>(job, [](u32* c, const u32* a, const u32* b) {
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
                 : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(b[0]));
  });
}

#define M8_KERNEL(name, instruction)                                                                              \
  KERNEL __launch_bounds__(job_threads) name(Job job) {                                                           \
    run_mma<m8_shape, u32>(job, [](u32* c, const u32* a, const u32* b) {                                          \
      asm volatile(instruction " {%0,%1}, {%2}, {%3}, {%0,%1};" : "+r"(c[0]), "+r"(c[1]) : "r"(a[0]), "r"(b[0])); \
    });                                                                                                           \
  }

M8_KERNEL(turing_int8, "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32")
M8_KERNEL(turing_int4, "mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32")
M8_KERNEL(turing_int1, "mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc")

}  // namespace gpuscope::card_test
