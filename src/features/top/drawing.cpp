#include "features/top/drawing.hpp"

#include <utf8cpp/utf8/unchecked.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace gpuscope::top {
namespace {

std::string repeated(std::string_view text, std::size_t count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

std::size_t steps_for(double share, std::size_t steps) {
  return static_cast<std::size_t>(std::lround(std::clamp(share, 0.0, 1.0) * static_cast<double>(steps)));
}

std::string fitted(std::string_view text, std::size_t width) {
  return width == 0 ? "" : cut_to(printable(text), width);
}

}  // namespace

Line& Line::add(std::string_view text, Tone tone) {
  spans_.push_back({printable(text), tone});
  width_ += display_width(spans_.back().text);
  return *this;
}

Line& Line::left(std::string_view text, std::size_t width, Tone tone) {
  const std::string shown = fitted(text, width);
  return add(shown + std::string(minus_or_zero(width, display_width(shown)), ' '), tone);
}

Line& Line::right(std::string_view text, std::size_t width, Tone tone) {
  const std::string shown = fitted(text, width);
  return add(std::string(minus_or_zero(width, display_width(shown)), ' ') + shown, tone);
}

Line& Line::bar(double share, std::size_t width, Tone tone) {
  const std::size_t halves = steps_for(share, 2 * width);
  add(repeated("━", halves / 2) + repeated("╸", halves % 2), tone);
  return add(repeated("─", width - (halves + 1) / 2), Tone::faint);
}

std::vector<std::string> plot(const Trace& trace, Size size) {
  constexpr char32_t blank_braille = 0x2800;
  constexpr char32_t stacks[2][5] = {{0, 0x40, 0x44, 0x46, 0x47}, {0, 0x80, 0xa0, 0xb0, 0xb8}};
  std::vector<std::size_t> heights(2 * size.columns);
  for (std::size_t age = 1; age <= std::min(heights.size(), trace.size()); ++age) {
    // Zero is a floor of dots, so that it does not look like no reading.
    if (const auto share = trace[trace.size() - age])
      heights[heights.size() - age] = 1 + steps_for(*share, 4 * size.lines - 1);
  }
  std::vector<std::string> lines(size.lines);
  for (std::size_t line = 0; line < size.lines; ++line) {
    const std::size_t below = 4 * (size.lines - 1 - line);
    for (std::size_t column = 0; column < size.columns; ++column) {
      char32_t dots = 0;
      for (const std::size_t side : {0, 1})
        dots |= stacks[side][std::min<std::size_t>(minus_or_zero(heights[2 * column + side], below), 4)];
      utf8::unchecked::append(dots == 0 ? U' ' : blank_braille + dots, std::back_inserter(lines[line]));
    }
  }
  return lines;
}

}  // namespace gpuscope::top
