#include "features/watch/summary.hpp"

#include "base/text.hpp"
#include "model/values.hpp"

namespace gpuscope {
namespace {

std::string energy_story(const Tally::Account& account) {
  if (!account.energy()) return "unknown";
  return human(field("energy"), *account.energy()) + (account.counted_energy ? "" : " (from power.draw)");
}

Json account_json(const Tally::Account& account, std::span<const Column> columns) {
  Json::Object peaks;
  Json::Object means;
  for (const auto& statistic : account.statistics) {
    const std::string& key = std::ranges::find(columns, statistic.id, &Column::id)->key;
    peaks.emplace_back(key, statistic.peak);
    means.emplace_back(key, statistic.mean());
  }
  Json::Object object{{"index", account.first.get<"index">()}};
  if (account.first.is_instance()) object.emplace_back("mig.index", account.first.get<"mig.index">());
  object.insert(object.end(), {{"energy", account.energy()},
                               {"energy_from", account.counted_energy ? "counter"
                                               : account.energy()     ? "power.draw"
                                                                      : Json()},
                               {"peak", std::move(peaks)},
                               {"mean", std::move(means)}});
  return object;
}

}  // namespace

std::string summary_text(const Tally& tally, std::chrono::duration<double> time, const Style& style) {
  using enum Table::Fit;
  Table table({{"GPU"}, {"FIELD"}, {"PEAK", right}, {"MEAN", right}});
  std::vector<std::string> energies;
  for (const Tally::Account& account : tally.accounts()) {
    energies.push_back(formatted("{}: {}", account.first.label(), energy_story(account)));
    for (const auto& statistic : account.statistics) {
      const auto shown = [&](const auto& number) { return number ? human(statistic.id, *number) : "-"; };
      table.add(
          {short_label(account.first), describe(statistic.id).name, shown(statistic.peak), shown(statistic.mean())});
    }
  }
  const std::string total = tally.energy() ? human(field("energy"), *tally.energy()) + " in all; " : "";
  const std::string energy =
      energies.size() == 1 ? energy_story(tally.accounts().front()) : total + join(energies, ", ");
  return formatted("time    {}, {}\nenergy  {}\n{}", human_duration(time), counted(tally.samples(), "sample"),
                   wrapped(energy, 8, style.width), table.empty() ? "" : table.render(style));
}

Json summary_json(const Tally& tally, std::chrono::duration<double> time, std::span<const Column> columns) {
  return Json::Object{
      {"time", time.count()},
      {"samples", tally.samples()},
      {"energy", tally.energy()},
      {"gpus", json_array(tally.accounts(), [&](const auto& account) { return account_json(account, columns); })}};
}

}  // namespace gpuscope
