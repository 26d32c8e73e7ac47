// Hopper's tensor cores by wgmma, without which they reach under two thirds of their rate. A block is one warpgroup.
// Several share a multiprocessor, so while one makes new operands the others keep the tensor cores busy.
#include "device.cuh"

namespace gpuscope::card_test {
namespace {

constexpr Shape shape = warpgroup_shape;
constexpr u32 steps = shape.words / 8;  // One instruction takes 32 bytes of each row.
constexpr u32 sums_per_thread = shape.rows * shape.columns / job_threads;

/// B in shared memory, in swizzled rows of 128 bytes.
struct alignas(1024) SharedTile {
  using Chunk = u32 __attribute__((ext_vector_type(4)));
  static constexpr u32 row_chunks = shape.words / 4;

  Chunk chunks[shape.columns * row_chunks];

  /// All threads of the block call it.
  __device__ void fill(const Operands& operands) {
    __syncthreads();
#pragma nounroll
    for (u32 index = threadIdx.x; index < shape.columns * row_chunks; index += job_threads) {
      const u32 row = shape.row_of_b(index / row_chunks);
      const u32 word = (index ^ index / row_chunks) % row_chunks * 4;
      chunks[index] = {operands.word(row, word), operands.word(row, word + 1), operands.word(row, word + 2),
                       operands.word(row, word + 3)};
    }
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
  }

  /// Says where one step's part of the matrix starts, that groups of eight rows lie 1024 bytes apart, and that the rows
  /// are swizzled. It counts in 16 bytes.
  __device__ u64 descriptor(u32 step) const {
    const u64 address = (u64)(__attribute__((address_space(3))) const Chunk*)chunks;
    return ((address & 0x3FFFF) / 16 | u64{1} << 16 | u64{1024 / 16} << 32 | u64{1} << 62) + 2 * step;
  }
};

/// Keeps the compiler from moving work on these registers across a wgmma that uses them.
template <u32 count>
__device__ void pin(u32 (&registers)[count]) {
#pragma unroll
  for (u32& value : registers) asm volatile("" : "+r"(value)::"memory");
}

// A stays in registers, laid out as for mma.sync. That takes less power than shared memory, so the clock stays higher.
template <class Multiply>
__device__ void run_wgmma(const Job& job, Multiply multiply) {
  __shared__ SharedTile b;
  const u32 first_row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  const u32 lane = threadIdx.x % 4;

  run_job(job, [&](const Operands& operands, u32 flip) {
    b.fill(operands);
    u32 a[4 * steps];
#pragma unroll
    for (u32 i = 0; i < 4 * steps; ++i) a[i] = operands.word(first_row + i % 2 * 8, i / 2 * 4 + lane);
    u32 sums[sums_per_thread] = {};
    pin(a);
    pin(sums);

    u32 repeat = 0;
#pragma nounroll
    do {
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (u32 step = 0; step < steps; ++step) multiply(sums, &a[4 * step], b.descriptor(step));
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    } while (++repeat < job.depth);
    pin(sums);

    sums[0] ^= flip;
    u64 digest = 0;
#pragma unroll
    for (u32 i = 0; i < sums_per_thread; ++i) {
      digest += digest_share(sums[i], shape.place(first_row + i / 2 % 2 * 8, i / 4 * 8 + 2 * lane + i % 2));
    }
    return digest;
  });
}

}  // namespace

#define SUMS_4(i) "+r"(c[i]), "+r"(c[i + 1]), "+r"(c[i + 2]), "+r"(c[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)

/// `options` add to the sums, negate neither matrix and do not transpose B, as far as the format has them.
#define WGMMA_KERNEL(name, types, options)                                                                    \
  KERNEL __launch_bounds__(job_threads) name(Job job) {                                                       \
    run_wgmma(job, [](u32* c, const u32* a, u64 b) {                                                          \
      asm volatile("wgmma.mma_async.sync.aligned.m64n128" types                                               \
                   " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23," \
                   "%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45," \
                   "%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63},"                \
                   " {%64,%65,%66,%67}, %68, " options ";"                                                    \
                   : SUMS_16(0), SUMS_16(16), SUMS_16(32), SUMS_16(48)                                        \
                   : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));                                     \
    });                                                                                                       \
  }

WGMMA_KERNEL(hopper_fp16, "k16.f32.f16.f16", "1, 1, 1, 0")
WGMMA_KERNEL(hopper_bf16, "k16.f32.bf16.bf16", "1, 1, 1, 0")
WGMMA_KERNEL(hopper_tf32, "k8.f32.tf32.tf32", "1, 1, 1")
WGMMA_KERNEL(hopper_e4m3, "k32.f32.e4m3.e4m3", "1, 1, 1")
WGMMA_KERNEL(hopper_e5m2, "k32.f32.e5m2.e5m2", "1, 1, 1")
WGMMA_KERNEL(hopper_int8, "k32.s32.s8.s8", "1")
WGMMA_KERNEL(hopper_int1, "k256.s32.b1.b1.and.popc", "1")

}  // namespace gpuscope::card_test
