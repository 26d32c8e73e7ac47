#include "cli/options.hpp"

#include <gpuscope/diagnosis.hpp>

#include "base/text.hpp"

namespace gpuscope::cli {

std::chrono::nanoseconds interval_of(const Arguments& arguments) {
  const auto interval = arguments.duration(interval_option).value_or(std::chrono::seconds(1));
  if (interval < std::chrono::milliseconds(10)) fail(bad_input("--interval: the least is 10ms"));
  return interval;
}

Format format_of(const Arguments& arguments) {
  if (arguments.has(json_option) && arguments.has(csv_option)) fail(bad_input("choose one of --json and --csv"));
  if (arguments.has(json_option)) return Format::json;
  return arguments.has(csv_option) ? Format::csv : Format::text;
}

Selection selection_of(const Arguments& arguments, Scope scope) {
  Selection selection{.visible =
                          arguments.has(visible_option) || (scope == Scope::visible && !arguments.has(from_option))};
  for (const auto& list : arguments.values(gpu_option)) {
    for (const auto reference : split(list, ',')) selection.gpus.emplace_back(trim(reference));
  }
  for (const auto& text : arguments.values(where_option)) selection.where.add(must(Condition::parse(text)));
  for (const auto& list : arguments.values(ignore_finding_option)) {
    for (const auto id : split(list, ',')) {
      const auto known = parse_finding_id(id);
      if (!known) fail(bad_input("--ignore: {}", known.error().message));
      selection.ignored_findings.emplace_back(*known);
    }
  }
  return selection;
}

std::vector<Column> parse_columns(std::span<const std::string> lists) {
  std::vector<Column> columns;
  for (const auto& list : lists) {
    for (const auto name : split(list, ',')) {
      if (!trim(name).empty()) columns.push_back({std::string(trim(name)), must(parse_field(name))});
    }
  }
  if (columns.empty()) fail(bad_input("name at least one field; 'gpuscope fields' lists them"));
  return columns;
}

std::vector<FieldId> ids_of(std::span<const Column> columns) {
  std::vector<FieldId> ids(columns.size());
  std::ranges::transform(columns, ids.begin(), &Column::id);
  return ids;
}

}  // namespace gpuscope::cli
