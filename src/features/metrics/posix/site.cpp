#include "features/metrics/posix/site.hpp"

#include <cmath>

#include "base/text.hpp"
#include "features/metrics/exposition.hpp"
#include "model/names.hpp"

namespace gpuscope::serve {
namespace {

/// The build, and one gauge that tells of time.
std::string closing_metrics(std::string name, std::string_view help,
                            std::optional<std::chrono::duration<double>> time) {
  Exposition page;
  page.begin("gpuscope_build_info", Exposition::Kind::gauge, "The release of gpuscope");
  page.add(Labels().with("version", release()), 1);
  page.begin(std::move(name), Exposition::Kind::gauge, help);
  if (time) page.add({}, std::round(time->count() * 1000) / 1000);
  return page.text();
}

void add_fixed_facts(std::vector<Gpu>& gpus, const std::vector<Gpu>& facts) {
  for (Gpu& gpu : gpus) {
    const auto known =
        std::ranges::find(facts, gpu.get<"uuid">(), [](const Gpu& other) { return other.get<"uuid">(); });
    if (!gpu.get<"uuid">() || known == facts.end()) continue;
    for (const auto& [id, reading] : known->entries()) {
      if (describe(id).changes == Changes::fixed && !gpu.reading(id)) gpu.set(id, reading);
    }
    gpu.peers = known->peers;
    add_fixed_facts(gpu.instances, known->instances);
  }
}

}  // namespace

void Site::take(const Report& report) {
  metrics_.clear();
  metrics_page_.reset();
  snapshot_page_.reset();
  if (const auto* facts = std::get_if<FixedFacts>(&report)) {
    facts_ = facts->machine;
  } else if (const auto* machine = std::get_if<Machine>(&report)) {
    history_.add_sample(*machine, History::Clock::now());
    sample_ = *machine;
  } else if (const auto* xids = std::get_if<XidReport>(&report)) {
    history_.add_xids(xids->gpu, xids->codes, std::chrono::system_clock::now());
  } else {
    history_.lose_driver();
    sample_ = failure(std::get<Error>(report));
  }
}

Page Site::page(std::string_view path) {
  if (path == "/metrics") return metrics_page();
  if (path == "/healthz") return health_page();
  if (path == "/snapshot") return snapshot_page();
  return {path == "/" ? 200U : 404U, "gpuscope serves /metrics, /healthz and /snapshot\n"};
}

std::vector<std::string> Site::troubles() const {
  if (!sample_) return {sample_.error().message};
  std::vector<std::string> lines;
  for (const WatchedGpu& watched : history_.observation().gpus) {
    if (watched.gpu.answers()) continue;
    lines.push_back(formatted("{}: {}", watched.gpu.label(), name_of(watched.gpu.state(), state_names)));
  }
  return lines;
}

std::string Site::metrics_with_timestamp() const {
  return metrics_text(history_.observation(), metrics_options_) +
         closing_metrics("gpuscope_sample_timestamp_seconds", "When the GPUs were read, in Unix time",
                         std::chrono::system_clock::now().time_since_epoch());
}

Page Site::metrics_page() {
  const auto now = History::Clock::now();
  if (metrics_page_ && now - aged_ < std::chrono::milliseconds(10)) return *metrics_page_;
  if (metrics_.empty()) metrics_ = metrics_text(history_.observation(), metrics_options_);
  aged_ = now;
  const auto sampled = history_.last_sampled();
  const std::string closing = closing_metrics("gpuscope_sample_age_seconds", "Time since the GPUs were last read",
                                              sampled ? std::optional(now - *sampled) : std::nullopt);
  return metrics_page_.emplace(200, metrics_ + closing, "text/plain; version=0.0.4; charset=utf-8");
}

Page Site::health_page() const {
  const auto lines = troubles();
  return {sample_ && std::ranges::any_of(sample_->gpus, is_present) ? 200U : 503U,
          (lines.empty() ? "ok" : join(lines, "\n")) + '\n'};
}

Page Site::snapshot_page() {
  if (!sample_) return health_page();
  if (snapshot_page_) return *snapshot_page_;
  Machine machine = *sample_;
  add_fixed_facts(machine.gpus, facts_.gpus);
  return snapshot_page_.emplace(200, to_snapshot(std::move(machine), snapshot_options_), "application/json");
}

}  // namespace gpuscope::serve
