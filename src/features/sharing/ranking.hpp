#pragma once

#include "features/sharing/candidates.hpp"

namespace gpuscope {

/// The most candidates of at least this standing that one process could use: CUDA shows whole GPUs or MIG instances,
/// never both.
[[nodiscard]] std::size_t most_together(std::span<const Candidate> candidates, Availability worst);

/// The best available set, in the candidates' order; empty if there are too few. Idle beats shared, and healthy beats
/// a warning. Then come GPUs that are already being packed, like models, the best links, no display, the tightest fit
/// for declared memory, the most free memory and the newest generation.
[[nodiscard]] std::vector<const Candidate*> best_set(std::span<const Candidate> candidates, std::size_t count);

/// Why there are too few: a line in all, and a line for each candidate.
[[nodiscard]] std::string shortage(std::span<const Candidate> candidates, std::size_t count);

}  // namespace gpuscope
