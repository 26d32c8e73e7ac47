#include "features/planning/plan_json.hpp"

#include "output/readings.hpp"

namespace gpuscope {
namespace {

Json::Object unavailable_json(std::initializer_list<const char*> keys, const std::string& why) {
  Json::Object reasons;
  for (const char* key : keys) reasons.emplace_back(key, why);
  return reasons;
}

}  // namespace

Json::Object occupancy_json(const std::string& host, const Gpu& gpu, const Result<Occupancy>& occupancy) {
  const Occupancy known = occupancy.value_or(Occupancy());
  Json::Object figures{{"blocks_per_sm", known.blocks_per_sm},
                       {"occupancy", known.percent},
                       {"limited_by", json_array(known.limited_by, [](Resource limit) { return to_string(limit); })},
                       {"best_threads", known.best_threads},
                       {"best_occupancy", known.best_percent}};
  Json::Object unavailable;
  if (!occupancy) {
    for (auto& [key, value] : figures) {
      value = nullptr;
      unavailable.emplace_back(key, occupancy.error().message);
    }
  }
  figures.emplace_back("unavailable", std::move(unavailable));
  return joined(gpu_identity_json(host, gpu), std::move(figures));
}

Json::Object fft_geometry_json(const FftGeometry& geometry) {
  return {{"block", geometry.block},
          {"batch", geometry.batch},
          {"input_bytes", geometry.input_bytes},
          {"output_bytes", geometry.output_bytes}};
}

Json::Object fft_plan_json(const std::string& host, const Gpu& gpu, const FftPlan& plan) {
  const auto& work = plan.work;
  auto unavailable =
      work ? Json::Object()
           : unavailable_json({"forward_bytes", "inverse_bytes", "work_bytes", "total_bytes"}, work.error().message);
  if (!plan.free_bytes) unavailable.emplace_back("memory.free", to_string(plan.free_bytes.error()));
  return joined(gpu_identity_json(host, gpu), {{"forward_bytes", work ? Json(work->forward_bytes) : Json()},
                                               {"inverse_bytes", work ? Json(work->inverse_bytes) : Json()},
                                               {"work_bytes", work ? Json(work->bytes()) : Json()},
                                               {"total_bytes", plan.total_bytes},
                                               {"memory.free", plan.free_bytes},
                                               {"fits", plan.fits},
                                               {"unavailable", std::move(unavailable)}});
}

}  // namespace gpuscope
