#pragma once

#include <gpuscope/gpu.hpp>

#include "features/metrics/exposition.hpp"
#include "model/values.hpp"

// Readings as Prometheus wants them.
namespace gpuscope {

struct BaseUnit {
  std::string_view suffix;
  double multiplier = 1;
  double divisor = 1;  ///< Apart from the multiplier, so that 7% is 0.07 and not 0.07000000000000001
};

[[nodiscard]] constexpr BaseUnit base_unit(Unit unit) {
  switch (unit) {
    case Unit::none: return {""};
    case Unit::bytes: return {"_bytes"};
    case Unit::bytes_per_second: return {"_bytes_per_second"};
    case Unit::bits: return {"_bytes", 1, 8};
    case Unit::watts: return {"_watts"};
    case Unit::joules: return {"_joules"};
    case Unit::megahertz: return {"_hertz", 1e6};
    case Unit::celsius: return {"_celsius"};
    case Unit::percent: return {"_ratio", 1, 100};
    case Unit::seconds: return {"_seconds"};
  }
  return {};
}

[[nodiscard]] constexpr Exposition::Kind metric_kind(FieldId id) {
  const Changes changes = describe(id).changes;
  return changes == Changes::counter || changes == Changes::errors ? Exposition::Kind::counter
                                                                   : Exposition::Kind::gauge;
}

/// In the catalogue's unit, with a flag as 0 or 1. Nothing for text, or for no reading.
[[nodiscard]] inline std::optional<double> sample_value(const Gpu& gpu, FieldId id) {
  const auto reading = gpu.reading(id);
  if (!reading) return std::nullopt;
  if (const auto* flag = std::get_if<bool>(&*reading)) return *flag ? 1 : 0;
  return number_in(*reading);
}

[[nodiscard]] inline std::optional<double> in_base_unit(const Gpu& gpu, FieldId id) {
  const BaseUnit unit = base_unit(describe(id).kind.unit);
  const auto value = sample_value(gpu, id);
  return value ? std::optional(*value * unit.multiplier / unit.divisor) : std::nullopt;
}

}  // namespace gpuscope
