#include "model/idle_timer.hpp"

#include <gtest/gtest.h>

namespace gpuscope {
namespace {

using namespace std::chrono_literals;

TEST(IdleTimer, CountsWhileTheSameOwnerLeavesItIdle) {
  IdleTimer timer;
  const auto idle_seconds = [&](std::chrono::seconds when, std::vector<Owner> owners, Reading<Value> load) {
    Machine machine{.gpus = {Gpu()}};
    machine.gpus[0].set(field("utilization.gpu"), std::move(load));
    machine.gpus[0].owners = std::move(owners);
    timer.add(machine, IdleTimer::Clock::time_point(when));
    const auto idle = timer.idle_for(machine, machine.gpus[0]);
    return idle ? std::optional(idle->count()) : std::nullopt;
  };
  const Owner allocated{.workload = {.job = "7"}, .allocated = true};
  const Owner started{.user = "ada", .workload = {.job = "7"}, .running = true, .allocated = true};
  const Owner next{.user = "ada", .workload = {.job = "8"}, .running = true};
  const Value idle = std::int64_t{4};

  EXPECT_EQ(idle_seconds(0s, {}, idle), std::nullopt);
  EXPECT_EQ(idle_seconds(10s, {allocated}, idle), 0);
  EXPECT_EQ(idle_seconds(20s, {started}, idle), 10);
  EXPECT_EQ(idle_seconds(30s, {started}, no_reading(Reason::driver_error)), std::nullopt);
  EXPECT_EQ(idle_seconds(40s, {started}, idle), 30);
  EXPECT_EQ(idle_seconds(50s, {started}, Value(std::int64_t{5})), 0);
  EXPECT_EQ(idle_seconds(60s, {started}, idle), 0);
  EXPECT_EQ(idle_seconds(70s, {started}, idle), 10);
  EXPECT_EQ(idle_seconds(80s, {next}, idle), 0);
}

}  // namespace
}  // namespace gpuscope
