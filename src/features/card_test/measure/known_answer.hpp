#pragma once

#include "features/card_test/measure/formats.hpp"

namespace gpuscope::card_test {

/// A job whose arithmetic is exact, and which the CPU can repeat in a millisecond. Nothing if the format has none.
[[nodiscard]] std::optional<Job> exact_job(const Format& format, u32 seed);

/// The digest that every block must leave, worked out on the CPU. Nothing unless the job is an exact_job.
[[nodiscard]] std::optional<u64> known_digest(const Format& format, const Job& job);

}  // namespace gpuscope::card_test
