#pragma once

#include "features/sharing/candidates.hpp"
#include "features/sharing/ledger.hpp"

namespace gpuscope {

[[nodiscard]] Result<std::vector<ledger::Note>> held_notes();

/// One request's place in the queue. Nobody takes a GPU that an earlier request waits for, so a large one cannot
/// starve; and nobody holds a GPU while waiting for more, so none can deadlock.
class QueuePlace {
 public:
  /// Marks as busy the candidates that are reserved, or promised to an earlier request.
  [[nodiscard]] Result<std::vector<Candidate>> after_others(std::vector<Candidate> candidates);
  /// Joins the queue, or keeps this place, for the candidates that are worth the wait. It needs the turn.
  [[nodiscard]] Result<void> wait_for(std::span<const Candidate> candidates, const std::string& title);
  /// Leaves the queue with these GPUs. It needs the turn.
  [[nodiscard]] Result<std::shared_ptr<Reservation::Hold>> take(const std::vector<std::string>& uuids,
                                                                const std::string& title);

  /// Until it is worth looking again. Those far back look seldom, which keeps a long queue cheap.
  [[nodiscard]] std::chrono::milliseconds pause() const;

 private:
  std::string ticket_;  ///< The start of this request's note's name; empty until it waits
  std::vector<std::string> wanted_;
  std::shared_ptr<Reservation::Hold> note_;
  std::size_t ahead_ = 0;
};

}  // namespace gpuscope
