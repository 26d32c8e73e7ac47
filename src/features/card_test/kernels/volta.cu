// Volta's tensor cores. One instruction makes four products of 8 by 8, each on two groups of four lanes that lie 16
// lanes apart. Here the four take different rows of A and the same rows of B.
#include "device.cuh"

namespace gpuscope::card_test {

KERNEL __launch_bounds__(job_threads) volta_fp16(Job job) {
  constexpr Shape shape = volta_shape;
  constexpr u32 tiles = shape.columns / 8;
  const u32 lane = threadIdx.x % 4;
  const u32 upper_half = threadIdx.x % 32 / 16 * 4;
  const u32 first_row = threadIdx.x / 32 * 32 + threadIdx.x % 16 / 4 * 8 + upper_half;

  run_job(job, [&](const Operands& operands, u32 flip) {
    u32 a[2];
    u32 b[tiles][2];
    u32 sums[tiles][8] = {};
#pragma unroll
    for (u32 k = 0; k < 2; ++k) {
      a[k] = operands.word(first_row + lane, k);
      for (u32 tile = 0; tile < tiles; ++tile)
        b[tile][k] = operands.word(shape.row_of_b(8 * tile + upper_half + lane), k);
    }

#pragma nounroll
    for (u32 repeat = 0; repeat < job.depth; ++repeat) {
#pragma unroll
      for (u32 tile = 0; tile < tiles; ++tile) {
        u32* c = sums[tile];
        asm volatile(
            "mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9}, {%10,%11}, "
            "{%0,%1,%2,%3,%4,%5,%6,%7};"
            : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3]), "+r"(c[4]), "+r"(c[5]), "+r"(c[6]), "+r"(c[7])
            : "r"(a[0]), "r"(a[1]), "r"(b[tile][0]), "r"(b[tile][1]));
      }
    }

    sums[0][0] ^= flip;
    u64 digest = 0;
#pragma unroll
    for (u32 tile = 0; tile < tiles; ++tile) {
      for (u32 i = 0; i < 8; ++i) {
        const u32 row = first_row + (i & 2) + (lane & 1);
        const u32 column = 8 * tile + (i & 4) + (lane & 2) + (i & 1);
        digest += digest_share(sums[tile][i], shape.place(row, column));
      }
    }
    return digest;
  });
}

}  // namespace gpuscope::card_test
