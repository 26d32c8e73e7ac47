#pragma once

#include <gpuscope/gpu.hpp>

#include "output/style.hpp"

namespace gpuscope::top {

/// A reading that has a bar and a plot.
struct Gauge {
  std::string_view title;
  FieldId value;
  std::optional<FieldId> limit;  ///< What fills the bar; without a reading of it, 100 does
  double scale;
  std::string_view unit;
  double yellow_from;  ///< Shares of the limit
  double red_from;

  [[nodiscard]] std::optional<double> share(const Gpu& gpu) const;
  [[nodiscard]] Tone tone_at(double filled) const;
  [[nodiscard]] Tone tone(const Gpu& gpu) const { return tone_at(share(gpu).value_or(0)); }
  /// "412W", or "412/450 W" where there is room.
  [[nodiscard]] std::string text(const Gpu& gpu, bool roomy) const;
};

inline constexpr Gauge gauges[] = {
    {"LOAD", field("utilization.gpu"), std::nullopt, 1, "%", 0.5, 0.9},
    {"MEMORY", field("memory.used"), field("memory.total"), 0x1p30, "GiB", 0.5, 0.9},
    {"POWER", field("power.draw"), field("enforced.power.limit"), 1, "W", 0.6, 0.95},
    {"TEMP", field("temperature.gpu"), std::nullopt, 1, "°C", 0.7, 0.83},
};

}  // namespace gpuscope::top
