#include "features/watch/summary.hpp"

#include "base/text.hpp"
#include "model/values.hpp"

namespace gpuscope {
namespace {

std::string energy_text(const GpuStatistics& statistics) {
  if (const auto joules = statistics.energy()) {
    return human(field("energy"), *joules) + (statistics.counted_energy ? "" : " (from power.draw)");
  }
  const auto partial = statistics.partial_energy();
  return partial ? formatted("at least {} (partial: some power readings failed)", human(field("energy"), *partial))
                 : "unknown";
}

Json energy_source(const GpuStatistics& statistics) {
  if (statistics.counted_energy) return "counter";
  return statistics.energy() ? Json("power.draw") : Json();
}

Json gpu_statistics_json(const GpuStatistics& statistics, std::span<const Column> columns) {
  Json::Object peaks;
  Json::Object means;
  for (const FieldStatistics& one : statistics.fields) {
    const std::string& key = std::ranges::find(columns, one.id, &Column::id)->key;
    peaks.emplace_back(key, one.peak);
    means.emplace_back(key, one.mean());
  }
  Json::Object object{{"index", statistics.gpu.get<"index">()}};
  if (statistics.gpu.is_instance()) object.emplace_back("mig.index", statistics.gpu.get<"mig.index">());
  return joined(std::move(object), {{"energy", statistics.energy()},
                                    {"energy_from", energy_source(statistics)},
                                    {"partial_energy", statistics.partial_energy()},
                                    {"peak", std::move(peaks)},
                                    {"mean", std::move(means)}});
}

}  // namespace

std::string summary_text(const RunStatistics& run, std::chrono::duration<double> time, const Style& style) {
  using enum Table::Fit;
  Table table({{"GPU"}, {"FIELD"}, {"PEAK", right}, {"MEAN", right}});
  std::vector<std::string> energies;
  for (const GpuStatistics& statistics : run.gpus()) {
    energies.push_back(formatted("{}: {}", statistics.gpu.label(), energy_text(statistics)));
    for (const FieldStatistics& one : statistics.fields) {
      const auto shown = [&](const auto& number) { return number ? human(one.id, *number) : "-"; };
      table.add({short_label(statistics.gpu), describe(one.id).name, shown(one.peak), shown(one.mean())});
    }
  }
  const std::string total = run.energy() ? human(field("energy"), *run.energy()) + " in all; " : "";
  const std::string energy = energies.size() == 1 ? energy_text(run.gpus().front()) : total + join(energies, ", ");
  const std::string failed = run.failed_samples() > 0 ? formatted(", and {} that failed", run.failed_samples()) : "";
  return formatted("time    {}, {}{}\nenergy  {}\n{}", human_duration(time), counted(run.samples(), "sample"), failed,
                   wrapped(energy, 8, style.width), table.empty() ? "" : table.render(style));
}

Json summary_json(const RunStatistics& run, std::chrono::duration<double> time, std::span<const Column> columns) {
  return Json::Object{
      {"time", time.count()},
      {"samples", run.samples()},
      {"failed_samples", run.failed_samples()},
      {"energy", run.energy()},
      {"gpus", json_array(run.gpus(), [&](const auto& gpu) { return gpu_statistics_json(gpu, columns); })}};
}

}  // namespace gpuscope
