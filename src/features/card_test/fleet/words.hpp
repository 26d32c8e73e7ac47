#pragma once

#include "features/card_test/fleet/fleet.hpp"

// A fleet's verdicts in words, for its text, its JSON and its HTML alike.
namespace gpuscope::card_test {

/// "power limit 500 W (median 700); BF16 wgmma 690 TFLOP/s (median 897)". Of each test it names one speed.
[[nodiscard]] std::string outliers_reason(const TestedGpu& gpu);
[[nodiscard]] std::string host_reason(const TestedHost& host);

struct NextStepWords {
  std::string_view id;
  std::string_view advice;
};
[[nodiscard]] NextStepWords words_for(NextStep step);
/// Its next step in words.
[[nodiscard]] std::string advice_for(const TestedGpu& gpu);

/// Those of its GPUs that failed or are slow.
[[nodiscard]] std::vector<const TestedGpu*> faulty_gpus(const TestedHost& host);
/// "GPU 3", "GPUs 0-2,5" or "all 8 GPUs".
[[nodiscard]] std::string gpus_named(const TestedHost& host, std::span<const TestedGpu* const> gpus);
/// Its serial, or its UUID if it has none, as a GeForce has not.
[[nodiscard]] std::string card_name(const TestedGpu& gpu);
/// The names of those that should go back to the vendor.
[[nodiscard]] std::vector<std::string> cards_to_return(const TestedHost& host);

[[nodiscard]] std::vector<const TestedHost*> worst_first(const FleetReport& fleet);
/// "1 report failed, 14 reports passed, 1 host with no report"
[[nodiscard]] std::string fleet_tally(const FleetReport& fleet);

inline constexpr std::string_view network_caveat = "Bandwidth between nodes was not measured; nccl-tests does that.";

}  // namespace gpuscope::card_test
