#include <gpuscope/reserve.hpp>
#include <thread>

#include "base/text.hpp"
#include "base/units.hpp"
#include "base/without_throwing.hpp"
#include "features/sharing/public.hpp"
#include "features/sharing/queue.hpp"
#include "features/sharing/ranking.hpp"
#include "model/visible_devices.hpp"

namespace gpuscope {
namespace {

using namespace std::chrono_literals;

/// The GPUs at one moment, before reservations are taken into account.
struct GpuSurvey {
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

Result<GpuSurvey> survey_gpus(const System& system, const PickOptions& wanted) {
  const auto inherited =
      system.is_live() ? CallerEnvironment{cuda_environment(), JitSettings::from_environment()} : CallerEnvironment();
  auto machine = request_for(wanted, inherited).and_then([&](const Request& request) { return system.read(request); });
  if (!machine) return failure(machine.error());
  auto candidates = candidates_in(*machine, wanted, inherited);
  if (!candidates) return failure(candidates.error());
  return GpuSurvey{std::move(*machine), std::move(*candidates)};
}

/// Looks, and waits, until enough GPUs are free. To pick writes nothing to the lock folder.
class GpuAllocator {
 public:
  enum class Mode { pick, reserve };

  GpuAllocator(const System& system, const PickOptions& wanted, const WaitOptions& wait, Mode mode)
      : system_(system), wanted_(wanted), wait_(wait), holds_(mode == Mode::reserve) {}

  Result<Reservation> allocate() {
    for (;;) {
      const auto survey = survey_gpus(system_, wanted_);
      if (!survey) return failure(survey.error());
      auto attempt = try_to_take(*survey);
      if (!attempt) return failure(attempt.error());
      if (*attempt) return std::move(**attempt);
      if (auto waited = wait_for_a_change(*survey); !waited) return failure(waited.error());
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr auto load_lag = 1200ms;  // The driver averages load over up to a second.
  static constexpr auto shortest_between_surveys = 250ms;
  static constexpr auto longest_between_surveys = 10s;

  /// Nothing if the request is to wait.
  Result<std::optional<Reservation>> try_to_take(const GpuSurvey& survey) {
    const auto turn = holds_ ? ledger::take_turn() : ledger::Turn();
    if (!turn) return failure(turn.error());
    const auto candidates = system_.is_live() ? place_.after_others(survey.candidates) : survey.candidates;
    if (!candidates) return failure(candidates.error());

    if (const auto chosen = best_set(*candidates, wanted_.count); !chosen.empty()) {
      if (!holds_) return Reservation(survey.choice_of(chosen), nullptr);
      std::vector<std::string> uuids(chosen.size());
      std::ranges::transform(chosen, uuids.begin(), &Candidate::uuid);
      auto hold = place_.take(uuids, wanted_.title);
      if (!hold) return failure(hold.error());
      return Reservation(survey.choice_of(chosen), std::move(*hold));
    }
    obstacles_ = shortage(*candidates, wanted_.count);
    // Even with no wait, one job may follow straight on another whose load has yet to fade.
    const bool settling =
        holds_ && most_together(*candidates, Availability::settling) >= wanted_.count && waited() < load_lag;
    if (most_together(*candidates, Availability::unfit) < wanted_.count)
      return failure(ErrorKind::no_match, obstacles_);
    if (waited() >= wait_.limit && !settling) return given_up();
    if (!holds_) return std::nullopt;
    return place_.wait_for(*candidates, wanted_.title).map([] { return std::optional<Reservation>(); });
  }

  /// Watches the lock folder, which is cheap, until it is worth asking the driver again.
  Result<void> wait_for_a_change(const GpuSurvey& survey) {
    auto if_all_were_free = survey.candidates;
    for (Candidate& candidate : if_all_were_free)
      candidate.availability =
          candidate.availability == Availability::never ? candidate.availability : Availability::free;
    const bool gpus_are_busy = most_together(survey.candidates, Availability::shared) < wanted_.count;
    for (const auto looked = Clock::now(); Clock::now() - looked < longest_between_surveys;) {
      if (wait_.limit > 0s && wait_.keep_waiting && !wait_.keep_waiting(obstacles_)) return given_up();
      std::this_thread::sleep_for(place_.pause());
      if (waited() >= wait_.limit) break;
      const auto left = place_.after_others(if_all_were_free);
      if (!left) return failure(left.error());
      const bool rested = !gpus_are_busy || Clock::now() - looked >= shortest_between_surveys;
      if (rested && most_together(*left, Availability::free) >= wanted_.count) break;
    }
    return {};
  }

  [[nodiscard]] std::chrono::nanoseconds waited() const { return Clock::now() - start_; }

  [[nodiscard]] tl::unexpected<Error> given_up() const {
    const std::string preface = wait_.limit > 0s ? formatted("gave up after {}: ", human_duration(waited())) : "";
    return failure(ErrorKind::no_match, preface + obstacles_);
  }

  const System& system_;
  const PickOptions& wanted_;
  const WaitOptions& wait_;
  bool holds_;
  Clock::time_point start_ = Clock::now();
  QueuePlace place_;
  std::string obstacles_;
};

}  // namespace

Result<Choice> pick(const System& system, const PickOptions& wanted, const WaitOptions& wait) {
  if (!system.is_live() && wait.limit > 0s) return bad_input("a recording never changes, so waiting cannot help");
  return without_throwing([&] { return GpuAllocator(system, wanted, wait, GpuAllocator::Mode::pick).allocate(); })
      .map([](const Reservation& unheld) { return unheld.choice(); });
}

Result<Reservation> reserve(const System& system, const PickOptions& wanted, const WaitOptions& wait) {
  if (!system.is_live()) return bad_input("only the live machine's GPUs can be reserved, not a recording's");
  return without_throwing([&] { return GpuAllocator(system, wanted, wait, GpuAllocator::Mode::reserve).allocate(); });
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
