#pragma once

// The little of CUDA's own headers that the kernels need, so that Clang compiles them without a toolkit.
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __shared__ __attribute__((shared))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#include <__clang_cuda_builtin_vars.h>

#include "interface.hpp"

#define KERNEL extern "C" __global__ void

namespace gpuscope::card_test {

template <class T>
__device__ T* global(u64 address) {
  return (T*)(__attribute__((address_space(1))) T*)address;
}

__device__ inline u64 atomic_add(u64* sum, u64 value) { return __nvvm_atom_add_gen_ll((long long*)sum, value); }
__device__ inline void atomic_or(u64* bits, u64 value) { __nvvm_atom_or_gen_ll((long long*)bits, value); }
__device__ inline u32 multiprocessor() { return __nvvm_read_ptx_sreg_smid(); }

__device__ inline u64 cycles() {
  u64 now;
  asm volatile("mov.u64 %0, %%clock64;" : "=l"(now));
  return now;
}

__device__ inline u64 nanoseconds() {
  u64 now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

/// 1 for the one thread of the whole launch that is to get a bit wrong, and otherwise 0.
__device__ inline u32 planted_flip(u64 planted) {
  const int here = multiprocessor();
  return planted != 0 && __nvvm_atom_cas_gen_i(global<int>(planted), here, -1) == here;
}

/// The frame of every arithmetic kernel: runs the passes, sums the threads' digests and leaves the block's result.
template <class Pass>
__device__ void run_job(const Job& job, Pass pass) {
  __shared__ u64 block_digest;
  if (threadIdx.x == 0) block_digest = 0;
  __syncthreads();
  const u64 first_cycle = cycles();
  const u64 first_nanosecond = nanoseconds();

  u32 flip = planted_flip(job.planted);
  u64 digest = 0;
#pragma nounroll
  for (u32 index = 0; index < job.passes; ++index) {
    digest += pass(Operands(job, index), flip);
    flip = 0;
  }

  atomic_add(&block_digest, digest);
  __syncthreads();
  if (threadIdx.x != 0) return;
  global<BlockResult>(job.results)[blockIdx.x] = {block_digest, cycles() - first_cycle,
                                                  nanoseconds() - first_nanosecond, multiprocessor(), job.seed};
}

}  // namespace gpuscope::card_test
