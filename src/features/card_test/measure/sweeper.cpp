#include "features/card_test/measure/sweeper.hpp"

#include <algorithm>

namespace gpuscope::card_test {
namespace {

constexpr u64 unscrambler = 0xF1DE83E19937733D;
static_assert(Pattern::scrambler * unscrambler == 1);

/// The other word whose value this is. A value that is merely damaged leads far outside the memory.
std::optional<std::int64_t> address_of_value(u64 found, const Pattern& pattern, u64 end_index) {
  const u64 index = (found ^ pattern.invert) * unscrambler - pattern.key;
  if (pattern.kind != Pattern::Kind::address || index >= end_index) return std::nullopt;
  return index * 8;
}

}  // namespace

Pattern nth_pattern(u32 number) {
  const u64 invert = number % 2 == 0 ? 0 : ~0ULL;
  const u32 pair = number % pattern_count / 2;
  if (pair == 0) return {Pattern::Kind::address, mix(number / 2 + 1), invert};
  return {Pattern::Kind::moving_bit, pair - 1, invert};
}

Sweeper::Sweeper(Card& card)
    : card_(card),
      fill_(card.kernel("memory", "fill")),
      verify_(card.kernel("memory", "verify")),
      faults_(card.allocate(sizeof(MemoryFaults))) {
  card_.write(faults_.address, MemoryFaults{});
}

void Sweeper::launch(cuda::Kernel kernel, const Piece& piece, const Pattern& pattern) const {
  const auto blocks = static_cast<unsigned>(piece.buffer.bytes / sweep_block_bytes);
  card_.launch(kernel, {blocks, sweep_threads},
               Sweep{piece.buffer.address, piece.first_index, pattern, faults_.address});
}

void Sweeper::fill(const Piece& piece, const Pattern& pattern) const { launch(fill_, piece, pattern); }

void Sweeper::verify(const Piece& piece, const Pattern& pattern) const { launch(verify_, piece, pattern); }

std::optional<TestFault> Sweeper::take_fault(std::string place, const Pattern& pattern, u64 end_index) const {
  const MemoryFaults found = card_.read<MemoryFaults>(faults_.address).front();
  if (found.words == 0) return std::nullopt;
  card_.write(faults_.address, MemoryFaults{});

  TestFault fault{std::move(place), static_cast<std::int64_t>(found.words), found.bits};
  const std::span examples(found.examples, std::min<u64>(found.examples_offered, MemoryFaults::most_examples));
  for (const WrongWord& word : examples) {
    fault.words.push_back({.address = static_cast<std::int64_t>(word.index * 8),
                           .expected = word.expected,
                           .found = word.found,
                           .alias_of = address_of_value(word.found, pattern, end_index),
                           .multiprocessor = static_cast<std::int64_t>(word.multiprocessor)});
  }
  std::ranges::sort(fault.words, {}, &TestWrongWord::address);
  return fault;
}

}  // namespace gpuscope::card_test
