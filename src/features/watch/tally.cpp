#include "features/watch/tally.hpp"

#include "model/values.hpp"

namespace gpuscope {

Tally::Tally(std::span<const FieldId> fields) {
  for (const FieldId id : fields) {
    const Field& row = describe(id);
    const bool number = row.kind.type == Type::integer || row.kind.type == Type::real;
    if (number && row.section != Section::identity && std::ranges::count(blank_, id, &Statistic::id) == 0)
      blank_.push_back({id});
  }
}

void Tally::add(const Machine& sample, std::chrono::duration<double> when) {
  ++samples_;
  for (const Gpu& gpu : sample.gpus) {
    const auto found = std::ranges::find(accounts_, gpu.label(), [](const Account& one) { return one.first.label(); });
    Account& account = found != accounts_.end() ? *found : accounts_.emplace_back(Account{gpu, blank_});
    for (Statistic& statistic : account.statistics) {
      const auto reading = gpu.reading(statistic.id);
      if (!reading) continue;
      if (!statistic.peak || *reading > *statistic.peak) statistic.peak = *reading;
      statistic.sum += *number_in(*reading);
      ++statistic.count;
    }
    const auto watts = gpu.get<"power.draw">();
    if (!watts) continue;
    if (account.last_draw) {
      const auto [then, watts_then] = *account.last_draw;
      account.integrated_energy =
          account.integrated_energy.value_or(0) + (when.count() - then) * (*watts + watts_then) / 2;
    }
    account.last_draw = {when.count(), *watts};
  }
}

void Tally::count_energy(const Machine& before, const Machine& after) {
  for (Account& account : accounts_) {
    const auto counter = [&](const Machine& machine) {
      const auto gpu = std::ranges::find(machine.gpus, account.first.label(), &Gpu::label);
      return gpu != machine.gpus.end() ? gpu->get<"energy">() : no_reading(Reason::not_recorded);
    };
    const auto start = counter(before);
    const auto end = counter(after);
    // A counter that has not moved is too coarse for so short a time.
    if (start && end && *end > *start) account.counted_energy = *end - *start;
  }
}

std::optional<double> Tally::energy() const {
  std::optional<double> sum;
  for (const Account& account : accounts_) {
    if (!account.energy()) return std::nullopt;
    sum = sum.value_or(0) + *account.energy();
  }
  return sum;
}

}  // namespace gpuscope
