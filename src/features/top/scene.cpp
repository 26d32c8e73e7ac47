#include "features/top/scene.hpp"

namespace gpuscope::top {

Request request_for(Selection selection) {
  Request request{{field("index"), field("state"), field("name"), field("uuid"), field("driver_version"),
                   field("cuda_version"), field("throttle_reasons"), field("clocks.sm"), field("fan.speed"),
                   field("activity.sm"), field("activity.tensor"), field("activity.dram")},
                  {.instances = true, .processes = true, .process_load = true},
                  std::move(selection)};
  for (const Gauge& gauge : gauges) {
    request.fields.push_back(gauge.value);
    if (gauge.limit) request.fields.push_back(*gauge.limit);
  }
  return request;
}

void Scene::record(Machine sample) {
  constexpr std::size_t samples_kept = 1024;
  machine_ = std::move(sample);
  rows_.clear();
  for (const Gpu& gpu : machine_->gpus) {
    rows_.push_back(&gpu);
    for (const Gpu& instance : gpu.instances) rows_.push_back(&instance);
  }
  for (const Gpu* row : rows_) histories_.try_emplace(row->label());
  // A GPU that --where leaves out for a while gets a gap.
  for (auto& [label, history] : histories_) {
    const auto row = std::ranges::find(rows_, label, &Gpu::label);
    for (std::size_t i = 0; i < history.size(); ++i) {
      history[i].emplace_back(row != rows_.end() ? gauges[i].share(**row) : std::nullopt);
      if (history[i].size() > samples_kept) history[i].pop_front();
    }
  }
}

}  // namespace gpuscope::top
