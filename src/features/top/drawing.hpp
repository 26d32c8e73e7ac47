#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "output/style.hpp"

namespace gpuscope::top {

struct Size {
  std::size_t columns = 0;
  std::size_t lines = 0;
};

/// One line of the screen.
class Line {
 public:
  struct Span {
    std::string text;
    Tone tone;
  };

  Line() = default;
  explicit Line(std::string_view text, Tone tone = Tone::plain) { add(text, tone); }

  /// Whatever goes in comes out as printable text.
  Line& add(std::string_view text, Tone tone = Tone::plain);
  /// The same, padded or cut to a width.
  Line& left(std::string_view text, std::size_t width, Tone tone = Tone::plain);
  Line& right(std::string_view text, std::size_t width, Tone tone = Tone::plain);
  /// Filled to a share between 0 and 1.
  Line& bar(double share, std::size_t width, Tone tone);

  [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }
  [[nodiscard]] std::size_t width() const { return width_; }

 private:
  std::vector<Span> spans_;
  std::size_t width_ = 0;
};

using Frame = std::vector<Line>;

/// Shares between 0 and 1, oldest first, with gaps where there was no reading.
using Trace = std::deque<std::optional<float>>;

/// A filled plot in Braille dots, top line first: two samples to a column, and the newest on the right.
[[nodiscard]] std::vector<std::string> plot(const Trace& trace, Size size);

/// `a - b`, or 0 if that would be less.
[[nodiscard]] constexpr std::size_t minus_or_zero(std::size_t a, std::size_t b) { return a > b ? a - b : 0; }

}  // namespace gpuscope::top
