#include "system/parse_selection.hpp"

#include <gpuscope/diagnosis.hpp>

#include "base/text.hpp"

namespace gpuscope {

Result<Selection> parse_selection(const SelectionText& text) {
  Selection selection{.visible = text.visible};
  for (const auto& list : text.gpus) {
    for (const auto reference : split(list, ',')) selection.gpus.emplace_back(trim(reference));
  }
  for (const auto& list : text.where) {
    const auto condition = Condition::parse(list);
    if (!condition) return failure(condition.error());
    selection.where.add(*condition);
  }
  for (const auto& list : text.ignore) {
    for (const auto name : split(list, ',')) {
      const auto id = parse_finding_id(name);
      if (!id) return failure(id.error());
      selection.ignored_findings.emplace_back(*id);
    }
  }
  return selection;
}

}  // namespace gpuscope
