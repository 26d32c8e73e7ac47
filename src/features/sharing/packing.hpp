#pragma once

#include "features/sharing/candidates.hpp"

namespace gpuscope {

/// Judges a candidate for a request that declares its memory, given the GPU's reservations, which all declare theirs.
void judge_room(Candidate& candidate, std::span<const Holder* const> sharers, const PickOptions& wanted);

}  // namespace gpuscope
