#include "common/real_costs.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace gpuscope::sim {
namespace {

struct Cost {
  std::string_view function;  ///< The start of its name
  int microseconds;
  bool first_time_only = false;
};

// The first row that fits counts.
constexpr Cost costs[] = {
    {"nvmlInit_v2", 10'000},
    {"nvmlShutdown", 2'200},
    {"cuInit", 140'000},
    {"nvmlDeviceGetHandleBy", 7'000, true},
    {"nvmlDeviceGetTotalEccErrors", 1'560, true},
    {"nvmlDeviceGetPcieThroughput", 21'000},
    {"nvmlDeviceValidateInforom", 70'000},
    {"nvmlDeviceGetTotalEnergyConsumption", 2'750},
    {"nvmlDeviceGetMaxClockInfo", 1'200},
    {"nvmlDeviceGetProcessUtilization", 2'500},
    {"nvmlDeviceGetNvLinkState", 7},
    {"nvmlDevice", 250},  // The mean of the other calls that `list` makes.
};

}  // namespace

std::chrono::microseconds real_cost(std::string_view function, std::optional<std::size_t> gpu) {
  static std::atomic<std::uint64_t> gpus_that_paid[std::size(costs)];
  const auto* cost = std::ranges::find_if(costs, [&](const Cost& row) { return function.starts_with(row.function); });
  if (cost == std::end(costs)) return {};
  const std::uint64_t bit = std::uint64_t{1} << (gpu.value_or(0) % 64);
  const bool paid = cost->first_time_only && (gpus_that_paid[cost - costs].fetch_or(bit) & bit) != 0;
  return std::chrono::microseconds(paid ? 0 : cost->microseconds);
}

}  // namespace gpuscope::sim
