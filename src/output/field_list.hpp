#pragma once

#include <gpuscope/catalogue.hpp>

#include "base/json.hpp"

// The catalogue as `gpuscope fields` gives it.
namespace gpuscope {

/// In a name, an alias or the help, in any case. Every field mentions the empty word.
[[nodiscard]] std::vector<FieldId> fields_mentioning(const std::string& word);
[[nodiscard]] Json::Object field_json(FieldId id);

}  // namespace gpuscope
