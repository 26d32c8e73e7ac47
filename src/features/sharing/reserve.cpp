#include <gpuscope/reserve.hpp>
#include <thread>

#include "base/text.hpp"
#include "base/units.hpp"
#include "features/sharing/public.hpp"
#include "features/sharing/queue.hpp"
#include "features/sharing/ranking.hpp"
#include "model/visible_devices.hpp"
#include "system/answer.hpp"

namespace gpuscope {
namespace {

using namespace std::chrono_literals;

/// The GPUs at one moment, before reservations are taken into account.
struct Offer {
  Machine machine;
  std::vector<Candidate> candidates;

  [[nodiscard]] Choice choice_of(std::span<const Candidate* const> chosen) const {
    Choice choice{machine};
    choice.machine.gpus.clear();
    std::vector<std::string> names;
    for (const Candidate* candidate : chosen) {
      choice.machine.gpus.push_back(candidate->gpu);
      names.push_back(candidate->name_for_cuda);
    }
    choice.visible_devices = join(names, ",");
    return choice;
  }
};

Result<Offer> offer_for(const System& system, const Wish& wish) {
  const auto inherited =
      system.is_live() ? Inheritance{cuda_environment(), JitSettings::from_environment()} : Inheritance();
  auto machine = request_for(wish, inherited).and_then([&](const Request& request) { return system.read(request); });
  if (!machine) return failure(machine.error());
  auto candidates = candidates_in(*machine, wish, inherited);
  if (!candidates) return failure(candidates.error());
  return Offer{std::move(*machine), std::move(*candidates)};
}

/// Looks, and waits, until a wish is met. One that only looks writes nothing to the lock folder.
class Suitor {
 public:
  enum class Aim { look, hold };

  Suitor(const System& system, const Wish& wish, const Patience& patience, Aim aim)
      : system_(system), wish_(wish), patience_(patience), holds_(aim == Aim::hold) {}

  Result<Reservation> pursue() {
    for (;;) {
      const auto offer = offer_for(system_, wish_);
      if (!offer) return failure(offer.error());
      auto attempt = try_to_take(*offer);
      if (!attempt) return failure(attempt.error());
      if (*attempt) return std::move(**attempt);
      if (auto waited = wait_for_a_chance(*offer); !waited) return failure(waited.error());
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr auto load_lag = 1200ms;  // The driver averages load over up to a second.
  static constexpr auto driver_rest = 250ms;
  static constexpr auto stalest_offer = 10s;

  /// Nothing if the request is to wait.
  Result<std::optional<Reservation>> try_to_take(const Offer& offer) {
    const auto turn = holds_ ? ledger::take_turn() : ledger::Turn();
    if (!turn) return failure(turn.error());
    const auto candidates = system_.is_live() ? place_.after_others(offer.candidates) : offer.candidates;
    if (!candidates) return failure(candidates.error());

    if (const auto chosen = best_set(*candidates, wish_.count); !chosen.empty()) {
      if (!holds_) return Reservation(offer.choice_of(chosen), nullptr);
      std::vector<std::string> uuids(chosen.size());
      std::ranges::transform(chosen, uuids.begin(), &Candidate::uuid);
      auto hold = place_.take(uuids, wish_.title);
      if (!hold) return failure(hold.error());
      return Reservation(offer.choice_of(chosen), std::move(*hold));
    }
    obstacles_ = shortage(*candidates, wish_.count);
    // Even without patience, one job may follow straight on another whose load has yet to fade.
    const bool settling =
        holds_ && most_together(*candidates, Standing::settling) >= wish_.count && waited() < load_lag;
    if (most_together(*candidates, Standing::unfit) < wish_.count) return failure(ErrorKind::no_match, obstacles_);
    if (waited() >= patience_.limit && !settling) return given_up();
    if (!holds_) return std::nullopt;
    return place_.wait_for(*candidates, wish_.title).map([] { return std::optional<Reservation>(); });
  }

  /// Watches the lock folder, which is cheap, until it is worth asking the driver again.
  Result<void> wait_for_a_chance(const Offer& offer) {
    auto hopes = offer.candidates;
    for (Candidate& hope : hopes) hope.standing = hope.standing == Standing::never ? hope.standing : Standing::free;
    const bool driver_objects = most_together(offer.candidates, Standing::shared) < wish_.count;
    for (const auto looked = Clock::now(); Clock::now() - looked < stalest_offer;) {
      if (patience_.limit > 0s && patience_.keep_waiting && !patience_.keep_waiting(obstacles_)) return given_up();
      std::this_thread::sleep_for(place_.pause());
      if (waited() >= patience_.limit) break;
      const auto left = place_.after_others(hopes);
      if (!left) return failure(left.error());
      const bool rested = !driver_objects || Clock::now() - looked >= driver_rest;
      if (rested && most_together(*left, Standing::free) >= wish_.count) break;
    }
    return {};
  }

  [[nodiscard]] std::chrono::nanoseconds waited() const { return Clock::now() - start_; }

  [[nodiscard]] tl::unexpected<Error> given_up() const {
    const std::string preface = patience_.limit > 0s ? formatted("gave up after {}: ", human_duration(waited())) : "";
    return failure(ErrorKind::no_match, preface + obstacles_);
  }

  const System& system_;
  const Wish& wish_;
  const Patience& patience_;
  bool holds_;
  Clock::time_point start_ = Clock::now();
  QueuePlace place_;
  std::string obstacles_;
};

}  // namespace

Result<Choice> pick(const System& system, const Wish& wish, const Patience& patience) {
  if (!system.is_live() && patience.limit > 0s) return bad_input("a recording never changes, so waiting cannot help");
  return without_throwing([&] { return Suitor(system, wish, patience, Suitor::Aim::look).pursue(); })
      .map([](const Reservation& unheld) { return unheld.choice(); });
}

Result<Reservation> reserve(const System& system, const Wish& wish, const Patience& patience) {
  if (!system.is_live()) return bad_input("only the live machine's GPUs can be reserved, not a recording's");
  return without_throwing([&] { return Suitor(system, wish, patience, Suitor::Aim::hold).pursue(); });
}

void Reservation::hand_over() const {
  if (hold_) ledger::hand_over(*hold_, choice_);
}

Result<std::vector<Holder>> holders() {
  return without_throwing([] {
    return held_notes().map([](const std::vector<ledger::Note>& notes) {
      std::vector<Holder> found(notes.size());
      std::ranges::transform(notes, found.begin(), &ledger::Note::holder);
      return found;
    });
  });
}

const Holder* holder_of(const Gpu& gpu, std::span<const Holder> holders) {
  const auto uuid = gpu.get<"uuid">();
  const auto found = std::ranges::find_if(
      holders, [&](const Holder& holder) { return uuid && std::ranges::count(holder.uuids, *uuid) != 0; });
  return found == holders.end() ? nullptr : &*found;
}

}  // namespace gpuscope
