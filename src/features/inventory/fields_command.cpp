#include "base/text.hpp"
#include "cli/load_machines.hpp"
#include "model/names.hpp"
#include "output/csv.hpp"
#include "output/field_list.hpp"

namespace gpuscope::cli {
namespace {

std::string fields_csv(std::span<const FieldId> ids, bool header) {
  std::string text;
  for (const FieldId id : ids) {
    std::vector<std::string> keys;
    std::vector<std::string> cells;
    for (const auto& [key, value] : field_json(id)) {
      keys.push_back(key);
      cells.push_back(value.as<std::string>() != nullptr ? *value.as<std::string>() : value.dump());
    }
    text += (header && text.empty() ? csv_line(keys) : "") + csv_line(cells);
  }
  return text;
}

// Some names fill most of a line, so the meaning goes beneath them rather than into a narrow column.
std::string fields_text(std::span<const FieldId> ids, const Style& style) {
  constexpr std::size_t meaning_column = 44;
  std::string text;
  std::optional<Section> section;
  for (const FieldId id : ids) {
    const Field& row = describe(id);
    if (std::exchange(section, row.section) != row.section) {
      text +=
          formatted("{}{}\n", text.empty() ? "" : "\n", style.paint(name_of(row.section, section_names), Tone::strong));
    }
    const auto unit = name_of(row.kind.unit, unit_names);
    const auto kind = unit.empty() ? name_of(row.kind.type, type_names) : unit;
    const std::string name =
        row.name.size() < 32 ? formatted("  {:<33}", row.name) : formatted("  {}\n{:35}", row.name, "");
    const std::string meaning = formatted("{}{}{}", row.help, row.alias.empty() ? "" : ". Also ", row.alias);
    text += formatted("{}{}{}\n", name, style.paint(formatted("{:<9}", kind), Tone::faint),
                      wrapped(meaning, meaning_column, style.width));
  }
  return text;
}

int run_fields(const Arguments& arguments) {
  const std::string word = arguments.operands.empty() ? "" : arguments.operands.front();
  const auto ids = fields_mentioning(word);
  switch (format_of(arguments)) {
    case Format::json: print_json({{"schema", schema_version}, {"fields", json_array(ids, field_json)}}); break;
    case Format::csv: print(fields_csv(ids, !arguments.has(no_header_option))); break;
    case Format::text: print(fields_text(ids, Style::of(stdout))); break;
  }
  if (ids.empty()) {
    std::vector<std::string_view> words;
    for (const Field& row : catalogue) std::ranges::copy(split(row.name, '.'), std::back_inserter(words));
    warn(formatted("no field mentions {}{}", in_quotes(word), suggestion(word, words)));
  }
  return ids.empty() ? Exit::no : Exit::done;
}

constexpr Example fields_examples[] = {{"power", "the fields that mention power"}};

}  // namespace

extern const Command fields_command{
    .name = "fields",
    .operands = "[WORD]",
    .summary = "the fields that can be asked for",
    .description =
        "Lists each field's name, its unit or type, and its meaning. With a word, only those that mention it.",
    .options = {format_options},
    .examples = fields_examples,
    .run = run_fields};

}  // namespace gpuscope::cli
