#pragma once

#include <gpuscope/card_test.hpp>

#include "features/card_test/kernels/interface.hpp"
#include "features/card_test/measure/card.hpp"

namespace gpuscope::card_test {

/// The address-derived pattern and its complement, then each of eight moving ones and its complement.
inline constexpr u32 pattern_count = 18;
/// Past pattern_count they repeat, with other address-derived values.
[[nodiscard]] Pattern nth_pattern(u32 number);
[[nodiscard]] inline Pattern address_pattern(u32 number) { return nth_pattern(number * pattern_count); }

/// A part of the memory under test, small enough that one kernel over it is short.
struct Piece {
  Buffer buffer;
  u64 first_index = 0;  ///< Of its first word

  [[nodiscard]] u64 end_index() const { return first_index + buffer.bytes / 8; }
};

/// Writes and verifies patterns on one card. `fill` and `verify` only start the work.
class Sweeper {
 public:
  explicit Sweeper(Card& card);

  void fill(const Piece& piece, const Pattern& pattern) const;
  void verify(const Piece& piece, const Pattern& pattern) const;
  /// What has been found wrong since the last call, all of it under this pattern and in words before `end_index`.
  [[nodiscard]] std::optional<TestFault> take_fault(std::string place, const Pattern& pattern, u64 end_index) const;
  [[nodiscard]] cuda::Address faults_address() const { return faults_.address; }

 private:
  void launch(cuda::Kernel kernel, const Piece& piece, const Pattern& pattern) const;

  Card& card_;
  cuda::Kernel fill_;
  cuda::Kernel verify_;
  Buffer faults_;
};

}  // namespace gpuscope::card_test
