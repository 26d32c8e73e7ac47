#include "output/table.hpp"

#include <algorithm>
#include <numeric>

#include "base/text.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest = 10;

}  // namespace

Table::Cell::Cell(std::string_view content, Tone look) : text(printable(content)), tone(look) {}

std::vector<std::size_t> Table::widths(std::size_t room) const {
  std::vector<std::size_t> widths;
  widths.reserve(headings_.size());
  for (const Heading& heading : headings_) widths.push_back(display_width(heading.title));
  for (const auto& row : rows_) {
    for (std::size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], display_width(row[i].text));
  }
  // The widest column that can give way does, until the table fits.
  for (auto total = std::reduce(widths.begin(), widths.end(), indent_ + gap * (widths.size() - 1)); total > room;
       --total) {
    std::size_t* widest = nullptr;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      if (headings_[i].fit >= Fit::cut && widths[i] > (widest != nullptr ? *widest : narrowest)) widest = &widths[i];
    }
    if (widest == nullptr) break;
    --*widest;
  }
  return widths;
}

std::string Table::line(const std::vector<Cell>& row, const std::vector<std::size_t>& widths,
                        const Style& style) const {
  std::string text(indent_, ' ');
  std::size_t column = indent_;
  for (std::size_t i = 0; i < widths.size(); column += widths[i++] + gap) {
    const Fit fit = headings_[i].fit;
    const std::string cell =
        fit == Fit::wrap ? wrapped(row[i].text, column, column + widths[i]) : cut_to(row[i].text, widths[i]);
    const std::size_t padding = widths[i] - std::min(widths[i], display_width(cell));
    text.append(fit == Fit::right ? padding : 0, ' ').append(style.paint(cell, row[i].tone));
    text.append(gap + (fit == Fit::right ? 0 : padding), ' ');
  }
  text.erase(text.find_last_not_of(' ') + 1);
  return text + '\n';
}

std::string Table::render(const Style& style) const {
  const auto sizes = widths(style.width);
  std::string text;
  if (std::ranges::any_of(headings_, [](const Heading& heading) { return !heading.title.empty(); })) {
    std::vector<Cell> titles;
    titles.reserve(headings_.size());
    for (const Heading& heading : headings_) titles.emplace_back(heading.title, Tone::strong);
    text = line(titles, sizes, style);
  }
  for (const auto& row : rows_) text += line(row, sizes, style);
  return text;
}

}  // namespace gpuscope
