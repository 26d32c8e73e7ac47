// Hopper's tensor cores by wgmma, without which they reach under two thirds of their rate. A block is one warpgroup.
// Several share a multiprocessor, so while one makes new operands the others keep the tensor cores busy.
#include "shared_tiles.cuh"

namespace gpuscope::card_test {
namespace {

constexpr Shape shape = warpgroup_shape;
constexpr u32 sums_per_thread = shape.rows * shape.columns / job_threads;
constexpr u64 swizzle_128_bytes = u64{1} << 62;

/// Keeps the compiler from moving a use of the sums across a wgmma that is still under way.
__device__ void pin(u32* sums) {
#pragma unroll
  for (u32 i = 0; i < sums_per_thread; ++i) asm volatile("" : "+r"(sums[i])::"memory");
}

template <class Multiply>
__device__ void run_wgmma(const Job& job, Multiply multiply) {
  __shared__ SharedTiles<shape> tiles;
  const u64 a = tiles.descriptor(0) | swizzle_128_bytes;
  const u64 b = tiles.descriptor(shape.row_of_b(0)) | swizzle_128_bytes;
  const u32 first_place = shape.place(threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, threadIdx.x % 4 * 2);

  run_job(job, [&](const Operands& operands, u32 flip) {
    tiles.fill(operands);
    u32 sums[sums_per_thread] = {};
    pin(sums);
    u32 repeat = 0;
#pragma nounroll
    do {
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (u32 step = 0; step < 4; ++step) multiply(sums, a + 2 * step, b + 2 * step);
      asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
      asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    } while (++repeat < job.depth);
    pin(sums);

    u64 digest = 0;
#pragma unroll
    for (u32 i = 0; i < sums_per_thread; ++i) {
      const u32 place = first_place + shape.place(i / 2 % 2 * 8, i / 4 * 8 + i % 2);
      digest += digest_share(sums[i] ^ (i == 0 ? flip : 0), place);
    }
    return digest;
  });
}

}  // namespace

#define SUMS_4(i) "+r"(c[i]), "+r"(c[i + 1]), "+r"(c[i + 2]), "+r"(c[i + 3])
#define SUMS_16(i) SUMS_4(i), SUMS_4(i + 4), SUMS_4(i + 8), SUMS_4(i + 12)

/// `options` add to the sums, negate neither matrix and transpose neither, as far as the format has them.
#define WGMMA_KERNEL(name, types, options)                                                                            \
  KERNEL __launch_bounds__(job_threads) name(Job job) {                                                               \
    run_wgmma(job, [](u32* c, u64 a, u64 b) {                                                                         \
      asm volatile("wgmma.mma_async.sync.aligned.m64n128" types                                                       \
                   " {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"         \
                   "%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,"         \
                   "%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}, %64, %65, " options ";" \
                   : SUMS_16(0), SUMS_16(16), SUMS_16(32), SUMS_16(48)                                                \
                   : "l"(a), "l"(b));                                                                                 \
    });                                                                                                               \
  }

WGMMA_KERNEL(hopper_fp16, "k16.f32.f16.f16", "1, 1, 1, 0, 0")
WGMMA_KERNEL(hopper_bf16, "k16.f32.bf16.bf16", "1, 1, 1, 0, 0")
WGMMA_KERNEL(hopper_tf32, "k8.f32.tf32.tf32", "1, 1, 1")
WGMMA_KERNEL(hopper_e4m3, "k32.f32.e4m3.e4m3", "1, 1, 1")
WGMMA_KERNEL(hopper_e5m2, "k32.f32.e5m2.e5m2", "1, 1, 1")
WGMMA_KERNEL(hopper_int8, "k32.s32.s8.s8", "1")
WGMMA_KERNEL(hopper_int1, "k256.s32.b1.b1.and.popc", "1")

}  // namespace gpuscope::card_test
