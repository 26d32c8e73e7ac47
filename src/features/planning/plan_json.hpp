#pragma once

#include <gpuscope/check.hpp>

#include "base/json.hpp"

// What plan answers, for programs. The functions for one GPU give its row of "gpus".
namespace gpuscope {

[[nodiscard]] Json::Object occupancy_json(const std::string& host, const Gpu& gpu, const Result<Occupancy>& occupancy);
[[nodiscard]] Json::Object fft_geometry_json(const FftGeometry& geometry);
[[nodiscard]] Json::Object fft_plan_json(const std::string& host, const Gpu& gpu, const FftPlan& plan);
}  // namespace gpuscope
