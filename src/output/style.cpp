#include "output/style.hpp"

#include <utf8cpp/utf8/unchecked.h>

#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/terminal.hpp"

namespace gpuscope {
namespace {

// wcwidth would need the user's locale loaded. East Asian scripts and emoji take two columns, and accents none.
std::size_t columns_of(char32_t c) {
  if (c >= 0x300 && c < 0x370) return 0;
  const bool wide = (c >= 0x2e80 && c < 0xd7b0) || (c >= 0xff01 && c <= 0xff60) || (c >= 0x1f300 && c < 0x40000);
  return wide ? 2 : 1;
}

}  // namespace

Style Style::of(std::FILE* stream) {
  const auto width = os::terminal_width(stream);
  if (!width) return {};
  return {*width, os::environment("NO_COLOR").value_or("").empty() && os::environment("TERM") != "dumb"};
}

std::string Style::paint(std::string_view text, Tone tone) const {
  constexpr int codes[] = {0, 2, 1, 32, 33, 31};
  if (!colour || tone == Tone::plain || text.empty()) return std::string(text);
  return formatted("\x1b[{}m{}\x1b[0m", codes[static_cast<std::size_t>(tone)], text);
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (auto next = text.begin(); next < text.end();) width += columns_of(utf8::unchecked::next(next));
  return width;
}

std::string cut_to(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  auto end = text.begin();
  std::size_t used = 1;
  for (auto next = end; (used += columns_of(utf8::unchecked::next(next))) <= width;) end = next;
  return std::string(text.begin(), end) + "…";
}

std::string wrapped(std::string_view text, std::size_t indent, std::size_t width) {
  std::string result;
  std::size_t column = indent;
  for (const auto word : split(text, ' ')) {
    const std::size_t size = display_width(word);
    if (!result.empty()) {
      const bool fits = column + 1 + size <= width;
      result += fits ? " " : '\n' + std::string(indent, ' ');
      column = fits ? column + 1 : indent;
    }
    result += word;
    column += size;
  }
  return result;
}

}  // namespace gpuscope
