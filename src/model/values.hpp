#pragma once

#include <gpuscope/catalogue.hpp>
#include <gpuscope/reading.hpp>

#include "base/units.hpp"

// The values of fields, as people type and read them.
namespace gpuscope {

[[nodiscard]] std::optional<double> number_in(const Value& value);

/// A value of this field as a person types it, its unit included.
[[nodiscard]] Result<Value> parse_value(FieldId id, std::string_view text);
/// Rounded, and with its unit.
[[nodiscard]] std::string human(FieldId id, const Value& value);
/// The value of clocks_event_reasons.active, as nvidia-smi writes it.
[[nodiscard]] std::string event_mask_text(std::int64_t mask);

}  // namespace gpuscope
