#pragma once

#include "device.cuh"

// Matrix products by mma.sync, from Turing on. Every format of one instruction shape lays its words out alike: of the
// eight groups of four lanes, group g holds rows g and g + 8 of A and row g of B, and each lane every fourth element.
namespace gpuscope::card_test {

/// `Element` is a register: a word of packed numbers, or for FP64 one number. `multiply(c, a, b)` is the instruction.
template <Shape shape, class Element, class Multiply>
__device__ void run_mma(const Job& job, Multiply multiply) {
  constexpr u32 warp_rows = shape.rows / 4;
  constexpr u32 row_groups = warp_rows / 8;
  constexpr u32 lane_elements = shape.words / sizeof(Element);
  constexpr u32 tiles = shape.columns / 8;  // Independent, which keeps the tensor core's pipeline full.
  const u32 group = threadIdx.x % 32 / 4;
  const u32 lane = threadIdx.x % 4;
  const u32 first_row = threadIdx.x / 32 * warp_rows + group;

  run_job(job, [&](const Operands& operands, u32 flip) {
    Element a[lane_elements * row_groups];
    Element b[tiles][lane_elements];
    Element c[tiles][2 * row_groups] = {};
#pragma unroll
    for (u32 k = 0; k < lane_elements; ++k) {
      for (u32 i = 0; i < row_groups; ++i) {
        a[k * row_groups + i] = operands.element<Element>(first_row + 8 * i, lane + 4 * k);
      }
      for (u32 tile = 0; tile < tiles; ++tile) {
        b[tile][k] = operands.element<Element>(shape.row_of_b(8 * tile + group), lane + 4 * k);
      }
    }

#pragma nounroll
    for (u32 repeat = 0; repeat < job.depth; ++repeat) {
#pragma unroll
      for (u32 tile = 0; tile < tiles; ++tile) multiply(c[tile], a, b[tile]);
    }

    c[0][0] ^= flip;
    u64 digest = 0;
#pragma unroll
    for (u32 tile = 0; tile < tiles; ++tile) {
      for (u32 i = 0; i < 2 * row_groups; ++i) {
        digest += digest_share(c[tile][i], shape.place(first_row + i / 2 * 8, 8 * tile + 2 * lane + i % 2));
      }
    }
    return digest;
  });
}

/// A kernel for an instruction of 16 rows of 32 bytes. Inline assembly takes only literal text, hence a macro.
#define M16_KERNEL(name, instruction)                                                   \
  KERNEL __launch_bounds__(job_threads) name(Job job) {                                 \
    run_mma<m16_shape, u32>(job, [](u32* c, const u32* a, const u32* b) {               \
      asm volatile(instruction " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
                   : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])                     \
                   : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1])); \
    });                                                                                 \
  }

}  // namespace gpuscope::card_test
