#include "features/card_test/measure/results.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "sources/nvidia/driver/cuda.hpp"

namespace gpuscope::card_test {
namespace {

std::string bits_in_words(std::uint64_t bits) {
  std::vector<int> positions;
  for (int bit = 0; bit < 64; ++bit) {
    if ((bits >> bit & 1) != 0) positions.push_back(bit);
  }
  return formatted("{} {}", positions.size() == 1 ? "bit" : "bits", to_range_list(positions));
}

std::string describe_wrong_words(const TestFault& fault) {
  std::string text =
      formatted("{} in {}, in {}", counted(fault.count, "wrong word"), fault.place, bits_in_words(fault.bits));
  if (fault.words.empty()) return text;
  const TestWrongWord& word = fault.words.front();
  text += formatted(", {} {:#x}", fault.count == 1 ? "at" : "as at", word.address);
  if (fault.place == "shared memory") text += formatted(" of multiprocessor {}", word.multiprocessor);
  if (word.alias_of) text += formatted(", which holds what was written to {:#x}", *word.alias_of);
  return text;
}

std::string describe_fault(const TestFault& fault) {
  if (fault.multiprocessors.empty()) return describe_wrong_words(fault);
  const std::vector<int> numbers(fault.multiprocessors.begin(), fault.multiprocessors.end());
  return formatted("{} {} computed {} wrongly", numbers.size() == 1 ? "multiprocessor" : "multiprocessors",
                   to_range_list(numbers), fault.place);
}

// What the driver says of its own limits, of its settings or of other programs.
constexpr cuda::Status obstacle_statuses[] = {cuda::ERROR_OUT_OF_MEMORY,
                                              cuda::ERROR_DEVICE_UNAVAILABLE,
                                              cuda::ERROR_INVALID_DEVICE,
                                              cuda::ERROR_DEVICE_NOT_LICENSED,
                                              cuda::ERROR_NO_BINARY_FOR_GPU,
                                              cuda::ERROR_INVALID_PTX,
                                              cuda::ERROR_JIT_COMPILER_NOT_FOUND,
                                              cuda::ERROR_UNSUPPORTED_PTX_VERSION,
                                              cuda::ERROR_JIT_COMPILATION_DISABLED,
                                              cuda::ERROR_NOT_FOUND,
                                              cuda::ERROR_NOT_PERMITTED,
                                              cuda::ERROR_NOT_SUPPORTED};

}  // namespace

TestResult failed_with(std::vector<TestFault> faults) {
  std::vector<std::string> descriptions(faults.size());
  std::ranges::transform(faults, descriptions.begin(), describe_fault);
  return {.verdict = TestVerdict::fail, .reason = join(descriptions, "; "), .faults = std::move(faults)};
}

TestResult stopped_by(const Error& error) {
  const bool points_at_gpu = (error.kind == ErrorKind::driver_failed || error.kind == ErrorKind::timed_out) &&
                             std::ranges::count(obstacle_statuses, error.driver_code) == 0;
  return {.verdict = points_at_gpu ? TestVerdict::fail : TestVerdict::incomplete, .reason = error.message};
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace gpuscope::card_test
