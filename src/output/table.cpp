#include "output/table.hpp"

#include <algorithm>
#include <limits>

#include "base/text.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t narrowest_cut = 10;

bool can_shrink(Table::Fit fit) { return fit != Table::Fit::left && fit != Table::Fit::right; }

bool is_interpreter(std::string_view program) {
  constexpr std::string_view interpreters[] = {"python", "pypy", "julia", "bash", "Rscript", "node"};
  return std::ranges::any_of(interpreters, [&](std::string_view name) { return program.starts_with(name); });
}

/// Gives up the least telling parts first: the folders of the program and the script, and then the interpreter.
std::string command_within(std::string_view command, std::size_t width) {
  if (display_width(command) <= width) return std::string(command);
  const auto parts = split(command, ' ');
  std::vector<std::string> words(parts.begin(), parts.end());
  words.front() = std::string(file_name(words.front()));
  const auto script =
      std::find_if(words.begin() + 1, words.end(), [](const auto& word) { return !word.starts_with('-'); });
  if (is_interpreter(words.front()) && script != words.end() && *(script - 1) != "-c") {
    *script = std::string(file_name(*script));
    const std::size_t up_to_script = display_width(join(std::span(words.begin(), script + 1), " "));
    if (up_to_script >= width) words.erase(words.begin(), script);
  }
  return cut_to(join(words, " "), width);
}

std::string fitted_to(const std::string& text, Table::Fit fit, std::size_t start, std::size_t width) {
  if (fit == Table::Fit::wrap) return wrapped(text, start, start + width);
  return fit == Table::Fit::command ? command_within(text, width) : cut_to(text, width);
}

}  // namespace

Table::Cell::Cell(std::string_view content, Tone look) : text(printable(content)), tone(look) {}

std::size_t Table::width_of(const Shape& shape) const {
  const std::size_t gaps = shape.columns.empty() ? 0 : shape.columns.size() - 1;
  std::size_t width = indent_ + shape.gap * gaps;
  for (const Shape::Column& column : shape.columns) width += column.width;
  return width;
}

void Table::drop_columns(Shape& shape, std::size_t room) const {
  const auto fits_usefully = [&] {
    Shape squeezed = shape;
    for (auto& [position, width] : squeezed.columns) {
      const Heading& heading = headings_[position];
      if (can_shrink(heading.fit)) width = std::min(width, std::max(heading.least_useful_width, narrowest_cut));
    }
    return width_of(squeezed) <= room;
  };
  const int last = std::ranges::max(headings_, {}, &Heading::drop_order).drop_order;
  for (int turn = 1; turn <= last && !fits_usefully(); ++turn) {
    std::erase_if(shape.columns, [&](const auto& column) { return headings_[column.position].drop_order == turn; });
    if (may_narrow_gaps_ && !fits_usefully()) shape.gap = 1;
  }
}

Table::Shape Table::shape_for(std::size_t room) const {
  Shape shape;
  for (std::size_t i = 0; i < headings_.size(); ++i) {
    std::size_t width = display_width(headings_[i].title);
    for (const auto& row : rows_) width = std::max(width, display_width(row[i].text));
    shape.columns.push_back({i, std::min(width, can_shrink(headings_[i].fit) ? room : width)});
  }
  if (width_of(shape) > room) drop_columns(shape, room);

  // The column with the most to spare gives way, until the table fits.
  const auto spare = [&](const Shape::Column& column) -> std::ptrdiff_t {
    const Heading& heading = headings_[column.position];
    if (!can_shrink(heading.fit) || column.width <= narrowest_cut) return std::numeric_limits<std::ptrdiff_t>::min();
    return static_cast<std::ptrdiff_t>(column.width - std::max(heading.least_useful_width, narrowest_cut));
  };
  for (auto width = width_of(shape); width > room && !shape.columns.empty(); --width) {
    Shape::Column& widest = *std::ranges::max_element(shape.columns, {}, spare);
    if (spare(widest) == std::numeric_limits<std::ptrdiff_t>::min()) break;
    --widest.width;
  }
  return shape;
}

Table::Line Table::line(const std::vector<Cell>& row, const Shape& shape) const {
  Line pieces;
  std::size_t start = indent_;
  std::size_t spaces = indent_;
  for (const auto& [position, width] : shape.columns) {
    const Fit fit = headings_[position].fit;
    std::string text = fitted_to(row[position].text, fit, start, width);
    const std::size_t padding = width - std::min(width, display_width(text));
    pieces.push_back({spaces + (fit == Fit::right ? padding : 0), std::move(text), row[position].tone});
    spaces = shape.gap + (fit == Fit::right ? 0 : padding);
    start += width + shape.gap;
  }
  return pieces;
}

std::vector<Table::Line> Table::lines(std::size_t width) const {
  const Shape shape = shape_for(width);
  std::vector<Line> all;
  if (std::ranges::any_of(headings_, [](const Heading& heading) { return !heading.title.empty(); })) {
    std::vector<Cell> titles;
    titles.reserve(headings_.size());
    for (const Heading& heading : headings_) titles.emplace_back(heading.title, Tone::strong);
    all.push_back(line(titles, shape));
  }
  for (const auto& row : rows_) all.push_back(line(row, shape));
  return all;
}

std::string Table::render(const Style& style) const {
  std::string page;
  for (const Line& pieces : lines(style.width)) {
    std::string text;
    for (const auto& [spaces, piece, tone] : pieces) text.append(spaces, ' ').append(style.paint(piece, tone));
    text.erase(text.find_last_not_of(' ') + 1);
    page.append(text).push_back('\n');
  }
  return page;
}

}  // namespace gpuscope
