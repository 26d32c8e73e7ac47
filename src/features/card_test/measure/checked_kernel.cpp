#include "features/card_test/measure/checked_kernel.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "features/card_test/measure/known_answer.hpp"

namespace gpuscope::card_test {
namespace {

u64 commonest_digest(std::span<const BlockResult> blocks) {
  std::map<u64, std::size_t> counts;
  for (const BlockResult& block : blocks) ++counts[block.digest];
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

Timing& Timing::operator+=(const Timing& other) {
  seconds += other.seconds;
  operations += other.operations;
  block_cycles += other.block_cycles;
  block_nanoseconds += other.block_nanoseconds;
  return *this;
}

CheckedKernel::CheckedKernel(Session& session, const Format& format)
    : session_(session), format_(format), kernel_(session.card.kernel(format.module, format.kernel)) {
  const unsigned resident = session.card.blocks_per_multiprocessor(kernel_, grid_);
  grid_.blocks = session.card.multiprocessors() * std::min(resident, Session::most_blocks_per_multiprocessor);
  if (session.planted.wrong_format == format.name) to_plant_ = session.planted.wrong_result;
}

Timing CheckedKernel::run(Job job) {
  job.results = session_.results_address();
  job.planted = session_.plant_on(std::exchange(to_plant_, std::nullopt));
  Timing timing{.seconds = session_.card.timed([&] { session_.card.launch(kernel_, grid_, job); }),
                .operations = format_.operations(job) * grid_.blocks};

  const auto blocks = session_.card.read<BlockResult>(job.results, grid_.blocks);
  const auto known = known_digest(format_, job);
  const u64 right = known ? *known : commonest_digest(blocks);
  for (const BlockResult& block : blocks) {
    if (block.seed != job.seed) {
      throw Error{ErrorKind::driver_failed, formatted("a block of the {} kernel left no result", format_.name)};
    }
    reached_.insert(block.multiprocessor);
    timing.block_cycles += static_cast<double>(block.cycles);
    timing.block_nanoseconds += static_cast<double>(block.nanoseconds);
    if (block.digest == right) continue;
    wrong_.insert(block.multiprocessor);
    ++wrong_blocks_;
  }
  return timing;
}

void CheckedKernel::run_exact() {
  if (const auto job = exact_job(format_, session_.next_seed())) run(*job);
}

// With so little depth, no wrong last digit is rounded away before it reaches the digest.
void CheckedKernel::run_random() {
  run({.seed = session_.next_seed(), .passes = 512, .depth = format_.shape ? 1U : 0U, .mask = format_.encoding.random});
}

Timing CheckedKernel::run_at_full_speed(u32 passes) {
  return run({.seed = session_.next_seed(),
              .passes = passes,
              .depth = format_.full_speed_depth(),
              .mask = format_.encoding.timed.value_or(format_.encoding.random)});
}

u32 CheckedKernel::passes_for(double seconds) {
  // Growing in steps keeps every launch short on a card of any speed.
  u32 passes = 1;
  for (const double aim : {seconds / 8, seconds}) {
    const double each = run_at_full_speed(passes).seconds / passes;
    passes = static_cast<u32>(std::clamp(aim / each, 1.0, 1e5));
  }
  return passes;
}

std::optional<TestFault> CheckedKernel::fault() const {
  if (wrong_.empty()) return std::nullopt;
  return TestFault{
      .place = std::string(format_.name), .count = wrong_blocks_, .multiprocessors = {wrong_.begin(), wrong_.end()}};
}

TestFigure CheckedKernel::figure(const Timing& timing) const {
  return {.name = std::string(format_.name),
          .measured = timing.teraflops(),
          .unit = "TFLOP/s",
          .instruction = std::string(format_.instruction()),
          .clock_mhz = 1e3 * timing.block_cycles / std::max(timing.block_nanoseconds, 1.0),
          .multiprocessors = session_.card.multiprocessors()};
}

AllKernels::AllKernels(Session& session) {
  for (const Format* format : formats_of(session.capability())) {
    session.beat({});
    try {
      kernels.emplace_back(session, *format);
    } catch (const Error& error) {
      // Under such a driver no program can use the format by this instruction either.
      if (error.driver_code != cuda::ERROR_UNSUPPORTED_PTX_VERSION || kernels.empty()) throw;
      too_new.emplace_back(format->name);
    }
  }
}

std::vector<TestFault> AllKernels::faults() const {
  std::vector<TestFault> found;
  for (const CheckedKernel& kernel : kernels) {
    if (auto fault = kernel.fault()) found.push_back(std::move(*fault));
  }
  return found;
}

}  // namespace gpuscope::card_test
