#pragma once

#include "features/card_test/measure/session.hpp"

namespace gpuscope::card_test {

/// One of the GPUs between which `peer-copy` copies. One worker holds them all.
struct PeerCard {
  PeerCard(const cuda::Api& api, Gpu facts);

  const Gpu gpu;
  Card card;
  const Sweeper sweeper;
  const Piece piece;
};

/// A copy in one direction, verified where it arrives: `skipped` if the two cannot reach each other's memory.
[[nodiscard]] TestResult measure_peer_copy(const PeerCard& from, const PeerCard& to);

}  // namespace gpuscope::card_test
