// The tensor formats of Ampere, which every later card runs too.
#include "mma.cuh"

namespace gpuscope::card_test {

M16_KERNEL(ampere_fp16, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32")
M16_KERNEL(ampere_bf16, "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32")
M16_KERNEL(ampere_tf32, "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32")
M16_KERNEL(ampere_int8, "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32")

}  // namespace gpuscope::card_test
