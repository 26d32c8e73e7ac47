#include "base/text.hpp"
#include "base/units.hpp"
#include "features/top/panels.hpp"

namespace gpuscope::top {

Frame plot_panel(const Dashboard& dashboard, const Gpu& gpu, Size size) {
  constexpr std::size_t gap = 2;
  const std::size_t bands = size.lines >= 10 ? 2 : 1;
  const std::size_t across = std::size(gauges) / bands;
  const Size each{minus_or_zero(size.columns, gap * (across - 1)) / across, minus_or_zero(size.lines / bands, 1)};
  if (each.lines == 0 || each.columns < 2) return {};

  Frame frame(bands * (each.lines + 1));
  for (std::size_t i = 0; i < std::size(gauges); ++i) {
    const Gauge& gauge = gauges[i];
    const auto lines = std::span(frame).subspan(i / across * (each.lines + 1), each.lines + 1);
    if (i % across != 0) {
      for (Line& line : lines) line.left("", gap);
    }
    const std::string title = formatted("{} {}", gauge.title, gauge.text(gpu, each.columns >= 24));
    const std::string span = "last " + human_duration(dashboard.interval * 2.0 * static_cast<double>(each.columns - 1));
    const std::size_t rest = minus_or_zero(each.columns, display_width(title) + 1);
    lines[0]
        .left(title, each.columns - 1 - rest, Tone::strong)
        .right(span.size() <= rest ? span : "", rest + 1, Tone::faint);
    const auto dots = plot(dashboard.history_of(gpu)[i], {each.columns - 1, each.lines});
    for (std::size_t y = 0; y < dots.size(); ++y) lines[y + 1].add("│", Tone::faint).add(dots[y], Tone::good);
  }
  return frame;
}

}  // namespace gpuscope::top
