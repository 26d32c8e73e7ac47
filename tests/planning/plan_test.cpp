#include <gtest/gtest.h>

#include <gpuscope/architecture.hpp>
#include <gpuscope/plan.hpp>

#include "../recorded_rows.hpp"

#if __has_include("/usr/local/cuda/include/cuda_occupancy.h")
#include "/usr/local/cuda/include/cuda_occupancy.h"
#define HAVE_CUDA_OCCUPANCY
#endif

namespace gpuscope {
namespace {

TEST(Occupancy, MatchesTheDriverOfAnH100) {
  const auto rows = recorded_rows("occupancy.csv");
  ASSERT_EQ(rows.size(), 411);
  for (const auto& row : rows) {
    const BlockShape block{std::stoi(row[0]), std::stoi(row[1]), std::stoi(row[2]) + std::stoi(row[3])};
    EXPECT_EQ(plan_occupancy({9, 0}, block)->blocks_per_sm, std::stoi(row[4])) << join(row, ",");
  }
}

#ifdef HAVE_CUDA_OCCUPANCY
void expect_what_the_toolkit_says(const Architecture& sm, const BlockShape& block) {
  cudaOccDeviceProp device;
  device.computeMajor = sm.capability.major;
  device.computeMinor = sm.capability.minor;
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = sm.threads_per_sm;
  const int number = sm.capability.major * 10 + sm.capability.minor;
  device.regsPerBlock = number == 32 || number == 53 || number == 62 ? 32768 : 65536;
  device.regsPerMultiprocessor = sm.registers_per_sm;
  device.warpSize = 32;
  device.sharedMemPerBlock = 48 * 1024;
  device.sharedMemPerMultiprocessor = sm.shared_kib_per_sm * 1024;
  device.sharedMemPerBlockOptin = sm.shared_kib_per_block * 1024;
  device.reservedSharedMemPerBlock = number >= 80 ? 1024 : 0;
  device.numSms = 1;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = 1024;
  kernel.numRegs = static_cast<int>(block.registers);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  const cudaOccDeviceState state;

  cudaOccResult theirs{};
  int grid = 0;
  int best = 0;
  ASSERT_EQ(cudaOccMaxActiveBlocksPerMultiprocessor(&theirs, &device, &kernel, &state, static_cast<int>(block.threads),
                                                    block.shared),
            CUDA_OCC_SUCCESS);
  ASSERT_EQ(cudaOccMaxPotentialOccupancyBlockSize(&grid, &best, &device, &kernel, &state, block.shared),
            CUDA_OCC_SUCCESS);

  const Occupancy ours = *plan_occupancy(sm.capability, block);
  constexpr unsigned flags[] = {OCC_LIMIT_WARPS, OCC_LIMIT_REGISTERS, OCC_LIMIT_SHARED_MEMORY, OCC_LIMIT_BLOCKS};
  unsigned limits = 0;
  for (const Resource resource : ours.limited_by) limits |= flags[static_cast<int>(resource)];
  ASSERT_EQ(std::tuple(ours.blocks_per_sm, limits, ours.best_threads),
            std::tuple(theirs.activeBlocksPerMultiprocessor, theirs.limitingFactors, best))
      << "sm_" << number << ": " << block.threads << " threads, " << block.registers << " registers, " << block.shared;
}
#endif

TEST(Occupancy, AgreesWithTheToolkitOnEveryArchitecture) {
#ifdef HAVE_CUDA_OCCUPANCY
  for (const Architecture& sm : architectures()) {
    if (sm.capability.major < 3 || sm.capability == Capability{10, 7}) continue;  // The header knows neither.
    for (const int threads : {1, 33, 96, 160, 256, 416, 640, 1024, 1025}) {
      for (const int registers : {0, 16, 33, 41, 64, 65, 129, 200, 255, 256, 257}) {
        for (const int shared : {0, 1, 3073, 20000, 49152, 49153, 65536, 101376, 101377, 232448, 232449}) {
          ASSERT_NO_FATAL_FAILURE(expect_what_the_toolkit_says(sm, {threads, registers, shared}));
        }
      }
    }
  }
#else
  GTEST_SKIP() << "no CUDA toolkit in /usr/local/cuda";
#endif
}

TEST(Occupancy, RefusesWhatItCannotKnow) {
  EXPECT_FALSE(plan_occupancy({9, 0}, {0, 32, 0}));
  EXPECT_FALSE(plan_occupancy({9, 0}, {32, -1, 0}));
  EXPECT_FALSE(plan_occupancy({9, 0}, {32, 32, INT64_MAX}));
  EXPECT_FALSE(plan_occupancy({99, 0}, {32, 32, 0}));
}

TEST(FftGeometry, MatchesTheRecordedPlans) {
  const auto rows = recorded_rows("cufft.csv");
  ASSERT_EQ(rows.size(), 8);
  for (const auto& row : rows) {
    const auto geometry = fft_geometry({std::stoi(row[0]), std::stoi(row[1]), std::stoi(row[2]), std::stoi(row[3])});
    EXPECT_EQ(geometry->block, std::stoi(row[4]));
    EXPECT_EQ(geometry->batch, std::stoi(row[5]));
  }
}

TEST(FftGeometry, CountsRealBlocksAndHalfSpectra) {
  const auto geometry = fft_geometry({12, 7, 3, 1});  // 3 x 1 blocks of 5 x 5
  EXPECT_EQ(geometry->input_bytes, 3 * 25 * 4);
  EXPECT_EQ(geometry->output_bytes, 3 * 5 * 3 * 8);
}

TEST(FftGeometry, RefusesWhatDoesNotFitOrOverflows) {
  EXPECT_TRUE(fft_geometry({40, 40, 32, 4}));
  EXPECT_FALSE(fft_geometry({40, 39, 32, 4}));
  EXPECT_FALSE(fft_geometry({40, 40, 0, 4}));
  EXPECT_FALSE(fft_geometry({40, 40, 32, -1}));
  EXPECT_FALSE(fft_geometry({40, 40, 32, INT64_MAX}));
  EXPECT_FALSE(fft_geometry({INT64_MAX, INT64_MAX, 1, 0}));
  EXPECT_FALSE(fft_geometry({INT64_MAX, INT64_MAX, INT64_MAX, 0}));
}

}  // namespace
}  // namespace gpuscope
