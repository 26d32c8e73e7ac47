// Writing and verifying patterns, in device memory and in shared memory.
#include "device.cuh"

namespace gpuscope::card_test {
namespace {

using WordPair = u64 __attribute__((ext_vector_type(2)));

/// Which pair of words a thread takes in each of its loads. Neighbouring threads take neighbouring pairs.
__device__ u64 pair_index(u32 load) { return (u64{blockIdx.x} * sweep_loads + load) * sweep_threads + threadIdx.x; }

/// It steps on from the thread's first pair, since working out each afresh would hold back a card with few cores.
__device__ WordPair expected_pair(const Sweep& sweep, u32 load) {
  const u64 index = sweep.first_index + 2 * pair_index(0);
  const WordPair first = {sweep.pattern.word(index), sweep.pattern.word(index + 1)};
  return first + load * sweep.step;
}

/// A thread sums up its wrong words first, so that memory that is wrong throughout does not take seconds of atomics.
class FaultTally {
 public:
  __device__ void compare(u64 index, u64 expected, u64 found) {
    if (found == expected) return;
    example_ = {index, expected, found};
    bits_ |= expected ^ found;
    ++words_;
  }

  __device__ void add_to(MemoryFaults* faults) {
    if (words_ == 0) return;
    atomic_add(&faults->words, words_);
    atomic_or(&faults->bits, bits_);
    const u64 slot = atomic_add(&faults->examples_offered, 1);
    example_.multiprocessor = multiprocessor();
    if (slot < MemoryFaults::most_examples) faults->examples[slot] = example_;
  }

 private:
  u32 words_ = 0;
  u64 bits_ = 0;
  WrongWord example_{};
};

}  // namespace

KERNEL __launch_bounds__(sweep_threads) fill(Sweep sweep) {
  for (u32 load = 0; load < sweep_loads; ++load) {
    global<WordPair>(sweep.address)[pair_index(load)] = expected_pair(sweep, load);
  }
}

KERNEL __launch_bounds__(sweep_threads) verify(Sweep sweep) {
  WordPair found[sweep_loads];
  for (u32 load = 0; load < sweep_loads; ++load) found[load] = global<WordPair>(sweep.address)[pair_index(load)];

  WordPair difference = {0, 0};
  for (u32 load = 0; load < sweep_loads; ++load) difference |= found[load] ^ expected_pair(sweep, load);
  if ((difference.x | difference.y) == 0) return;

  // From the registers: a second read might come out right.
  FaultTally tally;
#pragma unroll
  for (u32 load = 0; load < sweep_loads; ++load) {
    const u64 index = sweep.first_index + 2 * pair_index(load);
    tally.compare(index, expected_pair(sweep, load).x, found[load].x);
    tally.compare(index + 1, expected_pair(sweep, load).y, found[load].y);
  }
  tally.add_to(global<MemoryFaults>(sweep.faults));
}

KERNEL __launch_bounds__(sweep_threads) sweep_shared(SharedSweep sweep) {
  extern __shared__ volatile u64 words[];
#pragma nounroll
  for (u32 index = threadIdx.x; index < sweep.words; index += sweep_threads) words[index] = sweep.pattern.word(index);
  __syncthreads();
  if (planted_flip(sweep.planted) != 0) words[sweep.words - 1] = words[sweep.words - 1] ^ 1;
  __syncthreads();

  // Backwards, so that each word is read by another thread than wrote it.
  FaultTally tally;
#pragma nounroll
  for (u32 step = threadIdx.x; step < sweep.words; step += sweep_threads) {
    const u32 index = sweep.words - 1 - step;
    tally.compare(index, sweep.pattern.word(index), words[index]);
  }
  tally.add_to(global<MemoryFaults>(sweep.faults));
  if (threadIdx.x != 0) return;
  global<BlockResult>(sweep.results)[blockIdx.x] = {.multiprocessor = multiprocessor(), .seed = sweep.seed};
}

/// A planted hang. It does end, in case nobody ends it.
KERNEL stall(u64 duration) {
  const u64 start = nanoseconds();
  while (nanoseconds() - start < duration) {
  }
}

}  // namespace gpuscope::card_test
