#pragma once

#include <gpuscope/card_test.hpp>

#include "health/outliers.hpp"

// One verdict from the reports of many hosts. Each report is cut down to a TestedHost as it is read, so that thousands
// fit in memory.
namespace gpuscope::card_test {

/// What to do about a GPU. Only `rma` rests on evidence against the card itself.
enum class NextStep {
  none,
  rma,
  run_doctor,
  check_slot,
  check_nvlink,
  check_cooling,
  set_power_limit,
  check_clocks,
  remove_cause,  ///< The test has named a likely one
  check_host,    ///< All its GPUs are slow alike
  test_again,
};

struct GpuOutcome {
  TestVerdict verdict = TestVerdict::pass;
  std::string reason{};
  NextStep next_step = NextStep::none;
};

/// One figure of one GPU, to be compared across hosts.
struct Measurement {
  health::Figure figure;
  double value = 0;
  NextStep next_step = NextStep::none;  ///< If it is an outlier
  std::string_view test{};  ///< Whose speed it is. Empty for a setting or a sensor, which may explain a speed
  bool is_hindered = false;
};

struct TestedGpu {
  Gpu identity;      ///< What a vendor needs to find the card
  std::string kind;  ///< Only GPUs of one kind are compared
  std::string slot;
  std::vector<Measurement> measurements{};  ///< Settings and sensors come before speeds
  bool compares_every_speed = false;        ///< Of those that its own report compares
  std::string hindrance{};                  ///< What else was seen that could slow it
  std::vector<std::string> wrong_words{};   ///< In memory, as text
  std::string health_fix{};                 ///< What `doctor` would advise, if the report holds that
  GpuOutcome alone{};                       ///< Without regard to any other GPU
  GpuOutcome in_own_report{};               ///< Beside the other GPUs of its host

  // Set by judge_fleet:
  struct Outlier {
    std::size_t measurement;
    double median;
  };
  std::vector<Outlier> outliers{};
  GpuOutcome outcome{};
};

struct TestedHost {
  enum class Report { read, unreadable, missing };

  Machine machine;          ///< Only its name, origin, time and file
  std::string file_stem{};  ///< A scheduler's name for the host may differ from its own
  Report report = Report::read;
  std::vector<TestedGpu> gpus{};
  std::vector<LeftOutGpu> left_out{};
  std::vector<TestProblem> problems{};
  std::string planted{};

  // Set by judge_fleet:
  bool has_newer_report = false;
  bool is_unexpected = false;
  TestVerdict verdict = TestVerdict::incomplete;
  std::string reason{};
};

struct FleetOptions {
  std::vector<std::string> expected_hosts{};
  std::optional<std::int64_t> expected_gpus{};  ///< Of each host
  bool compare = true;
};

struct FleetReport {
  std::vector<TestedHost> hosts;  ///< One for each report, in their order, and then the hosts that have none
  std::vector<health::Series> series{};
  TestVerdict verdict = TestVerdict::incomplete;
};

/// Of a report that has been judged.
[[nodiscard]] TestedHost summarize(const CardTestReport& report);

/// Compares like GPUs across the hosts, and gives each host its verdict. There must be a host.
[[nodiscard]] FleetReport judge_fleet(std::vector<TestedHost> hosts, const FleetOptions& options);

}  // namespace gpuscope::card_test
