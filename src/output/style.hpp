#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace gpuscope {

enum class Tone { plain, faint, strong, good, warning, bad };

/// How text for people is laid out on one stream.
struct Style {
  std::size_t width = 100;
  bool colour = false;

  /// A terminal's own width, and colour unless NO_COLOR is set.
  [[nodiscard]] static Style of(std::FILE* stream);
  [[nodiscard]] std::string paint(std::string_view text, Tone tone) const;
};

/// The columns that valid UTF-8 takes on a terminal.
[[nodiscard]] std::size_t display_width(std::string_view text);
/// Ends in an ellipsis if it had to be cut.
[[nodiscard]] std::string cut_to(std::string_view text, std::size_t width);
/// Breaks lines at spaces. The first line starts at column `indent`; later ones are indented to it.
[[nodiscard]] std::string wrapped(std::string_view text, std::size_t indent, std::size_t width);

}  // namespace gpuscope
