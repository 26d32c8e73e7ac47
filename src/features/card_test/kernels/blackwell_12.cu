// FP6 and FP4 on compute capability 12.x, where each number has a byte to itself.
#include "mma.cuh"

namespace gpuscope::card_test {

M16_KERNEL(blackwell_12_e3m2, "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e3m2.e3m2.f32")
M16_KERNEL(blackwell_12_e2m3, "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m3.e2m3.f32")
M16_KERNEL(blackwell_12_e2m1, "mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32")

}  // namespace gpuscope::card_test
