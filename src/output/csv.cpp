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

}  // namespace

std::string csv_line(std::span<const std::string> cells) {
  std::vector<std::string> quoted;
  quoted.reserve(cells.size());
  for (const auto& cell : cells) {
    std::string& text = quoted.emplace_back(printable(cell));
    // A lone empty cell would be a blank line, which readers skip.
    if (text.find_first_of(",\"") == std::string::npos && (cells.size() > 1 || !text.empty())) continue;
    for (auto quote = text.find('"'); quote != std::string::npos; quote = text.find('"', quote + 2))
      text.insert(quote, 1, '"');
    text = formatted("\"{}\"", text);
  }
  return join(quoted, ",") + '\n';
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
