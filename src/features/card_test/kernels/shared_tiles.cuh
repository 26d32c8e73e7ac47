#pragma once

#include "device.cuh"

namespace gpuscope::card_test {

/// A and then B in shared memory, in rows of 128 bytes, as wgmma reads them.
template <Shape shape>
struct alignas(1024) SharedTiles {
  static_assert(shape.words == 32);
  using Chunk = u32 __attribute__((ext_vector_type(4)));
  static constexpr u32 row_chunks = 8;

  Chunk chunks[(shape.rows + shape.columns) * row_chunks];

  /// All threads of the block call it.
  __device__ void fill(const Operands& operands) {
    __syncthreads();
#pragma nounroll
    for (u32 index = threadIdx.x; index < (shape.rows + shape.columns) * row_chunks; index += job_threads) {
      const u32 row = index / row_chunks;
      const u32 word = ((index ^ row) % row_chunks) * 4;  // The 128-byte swizzle
      chunks[index] = {operands.word(row, word), operands.word(row, word + 1), operands.word(row, word + 2),
                       operands.word(row, word + 3)};
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
  }

  /// The part of a matrix descriptor that says where the matrix starts and that its groups of eight rows lie 1024 bytes
  /// apart. It counts in 16 bytes, so adding 2 moves on by the 32 bytes that one instruction takes of each row.
  __device__ u64 descriptor(u32 first_row) const {
    const u64 address = (u64)(__attribute__((address_space(3))) const Chunk*)&chunks[first_row * row_chunks];
    return (address & 0x3FFFF) / 16 | u64{1} << 16 | u64{1024 / 16} << 32;
  }
};

}  // namespace gpuscope::card_test
