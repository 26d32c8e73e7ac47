#include "features/sharing/queue.hpp"

#include "base/text.hpp"
#include "model/usage.hpp"
#include "os/environment.hpp"

namespace gpuscope {
namespace {

constexpr std::string_view holding = "held-";
constexpr std::string_view waiting = "wait-";

/// Those that stand worse than `worst` keep the reason that they have.
void mark_taken(std::vector<Candidate>& candidates, const Holder& holder, Availability worst, Availability availability,
                std::string_view how) {
  for (Candidate& candidate : candidates) {
    if (candidate.availability > worst || std::ranges::count(holder.uuids, candidate.uuid) == 0) continue;
    candidate.availability = availability;
    candidate.reason = formatted("{} {}", how, who(holder.user, holder.program, holder.pid));
  }
}

}  // namespace

Result<std::vector<ledger::Note>> held_notes() {
  const auto names = ledger::names_starting(holding);
  if (!names) return failure(names.error());
  std::vector<ledger::Note> notes;
  for (const auto& name : *names) {
    auto note = ledger::read(name);
    if (!note) return failure(note.error());
    if (*note) notes.push_back(std::move(**note));
  }
  return notes;
}

Result<std::vector<Candidate>> QueuePlace::after_others(std::vector<Candidate> candidates) {
  const auto held = held_notes();
  if (!held) return failure(held.error());
  for (const ledger::Note& note : *held) {
    // The command that this process is part of will not end first.
    const bool encloses = note.name == os::environment(ledger::enclosing_variable);
    mark_taken(candidates, note.holder, Availability::unfit, encloses ? Availability::never : Availability::busy,
               encloses ? "reserved by the enclosing run of" : "reserved by");
  }

  auto earlier = ledger::names_starting(waiting);
  if (!earlier) return failure(earlier.error());
  if (!ticket_.empty()) earlier->erase(std::ranges::lower_bound(*earlier, ticket_), earlier->end());
  ahead_ = earlier->size();
  for (const auto& name : *earlier) {
    if (std::ranges::none_of(candidates,
                             [](const Candidate& one) { return one.availability <= Availability::settling; }))
      break;
    const auto note = ledger::read(name);
    if (!note) return failure(note.error());
    if (*note && !(*note)->stopped) {
      mark_taken(candidates, (*note)->holder, Availability::settling, Availability::busy,
                 "promised to the earlier request of");
    } else {
      --ahead_;
    }
  }
  return candidates;
}

Result<void> QueuePlace::wait_for(std::span<const Candidate> candidates, const std::string& title) {
  std::vector<std::string> wanted;
  for (const Candidate& candidate : candidates) {
    if (candidate.availability <= Availability::busy) wanted.push_back(candidate.uuid);
  }
  if (note_ && wanted == wanted_) return {};
  // This clock is the same for every process of the machine, and is never set back.
  if (ticket_.empty())
    ticket_ = formatted("{}{:020}-", waiting, std::chrono::steady_clock::now().time_since_epoch().count());
  return ledger::post(ticket_, wanted, title).map([&](auto note) {
    note_ = std::move(note);
    wanted_ = std::move(wanted);
  });
}

Result<std::shared_ptr<Reservation::Hold>> QueuePlace::take(const std::vector<std::string>& uuids,
                                                            const std::string& title) {
  note_.reset();
  return ledger::post(std::string(holding), uuids, title);
}

std::chrono::milliseconds QueuePlace::pause() const {
  return std::chrono::milliseconds(std::min<std::size_t>(25 * (ahead_ + 1), 1000));
}

}  // namespace gpuscope
