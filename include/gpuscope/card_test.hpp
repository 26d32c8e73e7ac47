#pragma once

#include <functional>
#include <gpuscope/system.hpp>

// Proving that GPUs compute correctly and as fast as they should. Unlike most of the library, this puts work on them.
namespace gpuscope {

/// From the lightest to the worst. A GPU has the worst verdict of its tests, and a machine that of its GPUs and its
/// problems.
enum class TestVerdict {
  skipped,     ///< The test does not apply here. Only a test has this verdict
  pass,        ///< It ran and found nothing wrong, which does not exclude every fault
  incomplete,  ///< It could not be run, or not in full
  slow,        ///< The results were right, and came too slowly
  fail,        ///< A wrong result, a new error, a hang or a crash
};

/// One quantity that a test measured.
struct TestFigure {
  std::string name;  ///< Such as "FP32" or "to the host"
  double measured = 0;
  std::string unit;
  std::optional<double> expected;  ///< What a healthy card reaches; nothing where that is unverified
  std::optional<double> peak;      ///< What the hardware allows
  // Of arithmetic:
  std::string instruction;  ///< fma, mma.sync or wgmma
  double clock_mhz = 0;     ///< Counted by the kernel itself
  std::int64_t multiprocessors = 0;
  // Of a copy to another GPU:
  std::optional<std::int64_t> peer;  ///< Its index
  std::int64_t nvlinks = 0;
  std::string pcie_path{};  ///< As `gpuscope topo` names it, such as "pix"; empty if unknown
  // Of a copy to or from the host:
  std::string narrowest_link{};  ///< The switch or USB4 bridge whose uplink sets the peak; empty for the GPU's own link
};

/// A word of 64 bits that came back wrong.
struct TestWrongWord {
  std::int64_t address = 0;  ///< In bytes from the start of the memory under test; the driver hides physical addresses
  std::uint64_t expected = 0;
  std::uint64_t found = 0;
  std::optional<std::int64_t> alias_of;  ///< The address that `found` was written to, if that can be told
  std::int64_t multiprocessor = 0;       ///< The one that read it
};

/// Wrong data in one place.
struct TestFault {
  std::string place;       ///< "memory", "shared memory", a copy such as "the copy to GPU 1", or a format: "BF16"
  std::int64_t count = 0;  ///< Of wrong words, or for a format of blocks of threads with a wrong result
  std::uint64_t bits = 0;  ///< Each bit that was wrong in any word
  std::vector<TestWrongWord> words;           ///< Up to eight
  std::vector<std::int64_t> multiprocessors;  ///< Those that got a format wrong
};

/// The sensors at one moment of a test.
struct TestSample {
  double seconds = 0;           ///< Since the test began
  std::optional<double> speed;  ///< TFLOP/s, in the sustained test
  std::optional<double> power;
  std::optional<double> temperature;
  std::optional<double> memory_temperature;
  std::optional<double> clock_mhz;
  std::optional<double> memory_clock_mhz;
  std::optional<double> pcie_generation;
  std::optional<double> pcie_width;
  std::optional<std::string> throttle_reasons;  ///< As in the field of that name
};

struct TestResult {
  std::string id;  ///< One of card_test_ids()
  TestVerdict verdict = TestVerdict::incomplete;
  std::string reason;  ///< What was done, or what went wrong
  // These three repeat the figure that came off worst.
  std::optional<double> measured;
  std::optional<double> expected;
  std::string unit;
  double seconds = 0;
  std::vector<TestFigure> figures;
  std::vector<TestFault> faults;
  std::vector<TestSample> samples;
  std::vector<std::string> hindrances;    ///< What was seen that could slow it, such as another process on the GPU
  std::vector<std::string> not_tested{};  ///< What the card has and the test could not reach, such as "FP8"
};

/// What is wrong with the machine, the run, or a GPU's health.
struct TestProblem {
  std::string id;  ///< One of finding_ids(), or not-as-required, peer-access, not-run or not-finished
  TestVerdict verdict = TestVerdict::incomplete;
  std::string message;
  std::string fix{};
};

/// What was tested of one GPU or MIG instance.
struct GpuTestReport {
  Gpu before;                      ///< Its settings, error counters and health as the tests began
  std::optional<Gpu> after;        ///< The same as they ended; nothing if the GPU was left alone
  std::vector<std::int64_t> xids;  ///< Those that the driver raised in between
  TestVerdict verdict = TestVerdict::incomplete;
  std::string reason;
  std::vector<TestResult> tests;
  TestResult health;                  ///< The verdict on `before`, `after` and `xids`
  std::vector<TestProblem> errors{};  ///< Why the health of `after` is failed, with the fixes
};

/// A GPU, MIG instance or card of the machine on which no test ran.
struct LeftOutGpu {
  Gpu gpu;  ///< Only what identifies it. Of a card that the driver does not show, only its bus id
  std::string reason;
};

struct CardTestReport {
  Machine machine;  ///< Only its host, time and origin, which says whether the results are simulated
  TestVerdict verdict = TestVerdict::incomplete;
  double seconds = 0;
  std::string planted;                        ///< The faults that GPUSCOPE_TEST_PLANT put there on purpose
  std::vector<std::string> ignored_findings;  ///< As in the selection
  std::vector<GpuTestReport> gpus;
  std::vector<LeftOutGpu> left_out{};
  std::vector<TestProblem> problems{};
  std::string reason{};    ///< That of the GPU or the problem that decided the verdict
  bool exclusive = false;  ///< It was not forced, so each GPU was free as its tests began
};

struct CardTestProgress {
  std::string_view test;
  double fraction = 0;  ///< Of the whole run
};

struct CardTestOptions {
  /// Of the GPUs that CUDA_VISIBLE_DEVICES allows. A GPU that is split stands for its MIG instances.
  Selection selection;
  std::vector<std::string> only;        ///< Ids of tests; none is all
  std::chrono::nanoseconds duration{};  ///< Of the sustained test, which runs only if this is given
  bool force = false;                   ///< Also test a GPU that is in use or reserved
  /// Called on the calling thread, about ten times a second. False stops the run, and what is left is incomplete.
  std::function<bool(const CardTestProgress&)> on_progress;
  /// Unless each of the chosen GPUs meets this, none is tested and the verdict is fail. `count` counts only those.
  Condition required{};
};

[[nodiscard]] GPUSCOPE_API std::vector<std::string_view> card_test_ids();
[[nodiscard]] GPUSCOPE_API std::string_view name_of(TestVerdict verdict);

/// Reserves the GPUs and tests them side by side. Every driver call is made in a child process, or on a thread if this
/// process has started CUDA. A GPU that is silent for the System's timeout fails. An error means that no test was
/// tried.
[[nodiscard]] GPUSCOPE_API Result<CardTestReport> test_gpus(const System& system, const CardTestOptions& options = {});

}  // namespace gpuscope
