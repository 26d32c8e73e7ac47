#include "output/field_list.hpp"

#include <gpuscope/system.hpp>

#include "base/text.hpp"
#include "model/names.hpp"

namespace gpuscope {

std::vector<FieldId> fields_mentioning(const std::string& word) {
  auto ids = all_fields();
  std::erase_if(ids, [&](FieldId id) {
    const Field& row = describe(id);
    return lower(formatted("{} {} {}", row.name, row.alias, row.help)).find(lower(trim(word))) == std::string::npos;
  });
  return ids;
}

Json::Object field_json(FieldId id) {
  const Field& row = describe(id);
  return {{"name", row.name},
          {"type", name_of(row.kind.type, type_names)},
          {"unit", name_of(row.kind.unit, unit_names)},
          {"changes", name_of(row.changes, changes_names)},
          {"section", name_of(row.section, section_names)},
          {"alias", row.alias},
          {"help", row.help},
          {"initialises_cuda", initialises_cuda(id)}};
}

}  // namespace gpuscope
