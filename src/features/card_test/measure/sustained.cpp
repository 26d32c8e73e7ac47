// The test `sustained`. Each round is a long launch in the card's main format and a short one over a piece of memory.
// Every few rounds another of its formats is checked, since some faults show only when hot.
#include <algorithm>

#include "features/card_test/measure/checked_kernel.hpp"
#include "features/card_test/measure/results.hpp"

namespace gpuscope::card_test {
namespace {

/// Goes through the memory a piece at a time: it writes them all, verifies them all, and takes the next pattern.
class SlowSweep {
 public:
  explicit SlowSweep(Session& session) : session_(session), memory_(session.memory()) {}

  /// Gives the seconds that it took.
  double step() {
    const std::size_t count = memory_.pieces.size();
    const Piece& piece = memory_.pieces[steps_ % count];
    const Pattern pattern = nth_pattern(sweeps());
    const bool is_writing = steps_ / count % 2 == 0;
    ++steps_;
    if (is_writing) return session_.card.timed([&] { session_.sweeper.fill(piece, pattern); });

    session_.plant_bit_in(piece);
    const double seconds = session_.card.timed([&] { session_.sweeper.verify(piece, pattern); });
    fault_ = session_.sweeper.take_fault("memory", pattern, memory_.end_index());
    return seconds;
  }

  /// So that even a short run verifies all that it has written.
  void finish_first_sweep() {
    while (sweeps() == 0 && !fault_) step();
  }

  [[nodiscard]] u32 sweeps() const { return static_cast<u32>(steps_ / (2 * memory_.pieces.size())); }
  [[nodiscard]] const std::optional<TestFault>& fault() const { return fault_; }

 private:
  Session& session_;
  const TestMemory& memory_;
  std::size_t steps_ = 0;
  std::optional<TestFault> fault_;
};

}  // namespace

TestResult measure_sustained(Session& session) {
  using Clock = std::chrono::steady_clock;
  constexpr double launch_seconds = 0.08;
  constexpr std::size_t rounds_between_formats = 4;

  AllKernels all(session);
  const Format& format = main_format(session.capability());
  CheckedKernel load(session, format);
  SlowSweep sweep(session);
  const u32 passes = load.passes_for(launch_seconds);

  Timing total;
  std::vector<TestFault> faults;
  const auto start = Clock::now();
  double fraction = 0;
  for (std::size_t round = 0; fraction < 1 && faults.empty(); ++round) {
    Timing timing = load.run_at_full_speed(passes);
    timing.seconds += sweep.step();
    if (round % rounds_between_formats == 0) {
      CheckedKernel& other = all.kernels[round / rounds_between_formats % all.kernels.size()];
      other.run_exact();
      other.run_random();
    }
    total += timing;

    faults = all.faults();
    for (const auto& fault : {load.fault(), sweep.fault()}) {
      if (fault) faults.push_back(*fault);
    }
    fraction = std::chrono::duration<double>(Clock::now() - start) / session.duration;
    session.beat({std::min(fraction, 1.0), timing.teraflops()});
  }
  if (faults.empty()) {
    sweep.finish_first_sweep();
    if (sweep.fault()) faults.push_back(*sweep.fault());
  }
  if (!faults.empty()) return failed_with(std::move(faults));
  return {.verdict = TestVerdict::pass,
          .figures = {load.figure(total), {"sweeps of all memory", static_cast<double>(sweep.sweeps()), ""}}};
}

}  // namespace gpuscope::card_test
