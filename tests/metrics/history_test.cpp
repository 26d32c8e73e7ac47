#include "features/metrics/posix/history.hpp"

#include <gtest/gtest.h>

namespace gpuscope::serve {
namespace {

using namespace std::chrono_literals;

Gpu sampled_gpu(std::int64_t index, const std::string& uuid, std::int64_t nvlink_bytes = 0) {
  Gpu gpu;
  gpu.set(field("index"), index);
  gpu.set(field("uuid"), uuid);
  gpu.set(field("state"), "ok");
  gpu.set(field("nvlink.tx_total"), nvlink_bytes);
  gpu.set(field("nvlink.rx_total"), nvlink_bytes);
  return gpu;
}

TEST(History, AGpuThatDropsOutKeepsItsNameWhileAnotherTakesItsIndex) {
  History history;
  history.add_sample({.gpus = {sampled_gpu(0, "GPU-a"), sampled_gpu(1, "GPU-b")}}, {});
  history.add_sample({.gpus = {sampled_gpu(0, "GPU-b")}}, {});
  history.add_xids(0, std::vector<std::int64_t>{31}, {});

  const auto& gpus = history.observation().gpus;
  ASSERT_EQ(gpus.size(), 2U);
  EXPECT_EQ(gpus[0].xids->last_code, 31);
  EXPECT_EQ(gpus[1].gpu.get<"uuid">(), "GPU-a");
  EXPECT_FALSE(gpus[1].gpu.answers());
  EXPECT_FALSE(gpus[1].gpu.get<"nvlink.tx_total">());
  EXPECT_FALSE(gpus[1].xids);
}

TEST(History, NvlinkTrafficIsARateOfTwoSamplesInARow) {
  History history;
  const auto metrics_after = [&](std::int64_t bytes, std::chrono::seconds time) {
    history.add_sample({.gpus = {sampled_gpu(0, "GPU-a", bytes)}}, History::Clock::time_point(time));
    return metrics_text(history.observation(), {.namings = {Naming::dcgm, Naming::dcgm_4_9}});
  };
  EXPECT_EQ(metrics_after(0, 0s).find("NVLINK"), std::string::npos);
  // 7,000 KiB each way in 2 s.
  const std::string text = metrics_after(7'168'000, 2s);
  const std::string labels = R"({gpu="0",UUID="GPU-a",device="nvidia0"})";
  EXPECT_NE(text.find("NVLINK_BANDWIDTH_TOTAL" + labels + " 7\n"), std::string::npos) << text;
  EXPECT_NE(text.find("NVLINK_THROUGHPUT_BYTES_PER_SECOND" + labels + " 7168000\n"), std::string::npos) << text;
  // The counters start again when the driver is reloaded.
  EXPECT_EQ(metrics_after(5, 4s).find("NVLINK"), std::string::npos);
}

}  // namespace
}  // namespace gpuscope::serve
