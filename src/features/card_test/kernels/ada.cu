// FP8, which came with Ada.
#include "mma.cuh"

namespace gpuscope::card_test {

M16_KERNEL(ada_e4m3, "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32")
M16_KERNEL(ada_e5m2, "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32")

}  // namespace gpuscope::card_test
