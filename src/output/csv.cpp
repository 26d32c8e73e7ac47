#include "output/csv.hpp"

#include <algorithm>
#include "base/text.hpp"

namespace gpuscope {

namespace {

std::string csv_cell(const Json& value) {
  if (const auto* text = value.as<std::string>()) return *text;
  if (const auto* items = value.as<Json::Array>()) {
    std::vector<std::string> words(items->size());
    std::ranges::transform(*items, words.begin(), csv_cell);
    return join(words, " ");
  }
  return value.is_null() ? "" : value.dump();
}

// A spreadsheet runs a cell that starts with one of these, quoted or not. An apostrophe before it makes it text.
bool looks_like_formula(std::string_view cell) {
  cell = trim(cell);
  const bool negative_number = cell.starts_with('-') && parse_real(cell);
  return cell.size() > 1 && cell.find_first_of("=+-@") == 0 && !negative_number;
}

std::string in_double_quotes(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string csv_line(std::span<const std::string> cells) {
  std::vector<std::string> written;
  written.reserve(cells.size());
  for (const auto& cell : cells) {
    std::string text = printable(cell);
    if (looks_like_formula(text)) text.insert(0, 1, '\'');
    // A lone empty cell would be a blank line, which readers skip.
    const bool lone_and_empty = cells.size() == 1 && text.empty();
    const bool needs_quotes = lone_and_empty || text.find_first_of(",\"") != std::string::npos;
    written.push_back(needs_quotes ? in_double_quotes(text) : std::move(text));
  }
  return join(written, ",") + '\n';
}

std::string rows_csv(const Json::Array& rows, bool header) {
  std::string text;
  for (const Json& row : rows) {
    std::vector<std::string> keys;
    std::vector<std::string> cells;
    for (const auto& [key, value] : *row.as<Json::Object>()) {
      if (value.as<Json::Object>()) continue;
      keys.push_back(key);
      cells.push_back(csv_cell(value));
    }
    if (header && text.empty()) text = csv_line(keys);
    text += csv_line(cells);
  }
  return text;
}

}  // namespace gpuscope
