#include "base/text.hpp"
#include "features/top/panels.hpp"
#include "model/names.hpp"
#include "model/usage.hpp"
#include "output/readings.hpp"

namespace gpuscope::top {
namespace {

const Holder* holder_of(const Gpu& gpu, const std::vector<Holder>& holders) {
  const auto found = std::ranges::find_if(holders, [&](const Holder& holder) {
    return std::ranges::count(holder.uuids, gpu.get<"uuid">().value_or("")) != 0;
  });
  return found == holders.end() ? nullptr : &*found;
}

struct Throttle {
  std::string_view reason;
  std::string_view brief;
  std::string_view warning;
  Tone tone;
};

// The most telling first: hw_slowdown comes with either of the two before it.
constexpr Throttle throttles[] = {
    {"hw_thermal_slowdown", "too hot", "the hardware has cut clocks for heat", Tone::bad},
    {"hw_power_brake_slowdown", "power brake", "the power supply has cut clocks", Tone::bad},
    {"hw_slowdown", "slowdown", "the hardware has cut clocks", Tone::bad},
    {"sw_thermal_slowdown", "hot", "the driver has lowered clocks for heat", Tone::warning},
    {"sw_power_cap", "power cap", "held by the power limit", Tone::warning},
    {"sync_boost", "sync boost", "held by a slower GPU of its group", Tone::warning},
    {"applications_clocks_setting", "clock limit", "held by a clock setting", Tone::faint},
    {"display_clock_setting", "clock limit", "held by the display's clock", Tone::faint},
};

struct Extra {
  std::string_view title;
  FieldId id;
};
constexpr Extra activities[] = {{"SM", field("activity.sm")}, {"TENSOR", field("activity.tensor")}};
constexpr Extra further_details[] = {
    {"DRAM", field("activity.dram")}, {"clock", field("clocks.sm")}, {"fan", field("fan.speed")}};

const Throttle* throttle_of(const Gpu& gpu) {
  const std::string text = gpu.get<"throttle_reasons">().value_or("");
  const auto reasons = split(text, ',');
  const auto* found = std::ranges::find_if(
      throttles, [&](const Throttle& one) { return std::ranges::count(reasons, one.reason) != 0; });
  return found == std::end(throttles) ? nullptr : found;
}

Line::Span status_of(const Scene& scene, const Gpu& gpu) {
  const Throttle* throttle = throttle_of(gpu);
  const Holder* holder = holder_of(gpu, scene.holders);
  std::vector<std::string> parts;
  if (throttle != nullptr) parts.emplace_back(throttle->brief);
  if (holder != nullptr) parts.push_back("held by " + printable(holder->user));
  return {join(parts, ", "), throttle != nullptr ? throttle->tone : Tone::plain};
}

std::string row_name(const Scene& scene, const Gpu& gpu) {
  const bool nested = std::ranges::none_of(scene.machine()->gpus, [&](const Gpu& board) { return &board == &gpu; });
  std::string name = printable(short_name(gpu, nested));
  if (constexpr std::string_view brand = "GeForce "; name.starts_with(brand)) name.erase(0, brand.size());
  return name;
}

/// Widths that fit the rows to the screen. On a narrow one the bars shrink, and limits and activities go.
struct GpuColumns {
  static constexpr std::size_t gap = 2;
  static constexpr std::size_t activity = 6;

  GpuColumns(const Scene& scene, std::size_t columns) : roomy(columns >= 120) {
    for (const Gpu* gpu : scene.rows()) {
      label = std::max(label, short_label(*gpu).size() + 1);
      name = std::max(name, std::min<std::size_t>(display_width(row_name(scene, *gpu)), columns / 6 + 1));
      status = std::max(status, std::min(display_width(status_of(scene, *gpu).text), columns / 7));
      shows_activity |= columns >= 100 && gpu->get<"activity.sm">();
      // As wide as the reading can get, so that the columns keep still.
      for (std::size_t i = 0; i < texts.size(); ++i) {
        Gpu full;
        const auto limit = gauges[i].limit ? gpu->reading(*gauges[i].limit) : Reading<Value>(std::int64_t{100});
        full.set(gauges[i].value, limit);
        if (gauges[i].limit) full.set(*gauges[i].limit, limit);
        texts[i] = std::max(
            {texts[i], display_width(gauges[i].text(full, roomy)), display_width(gauges[i].text(*gpu, roomy))});
      }
    }
    std::size_t taken =
        label + 1 + name + gap + status + (shows_activity ? std::size(activities) * (activity + 1) + 1 : 0);
    for (const std::size_t text : texts) taken += 1 + text + gap;
    bar = less(columns, taken) / texts.size();
  }

  bool roomy;
  bool shows_activity = false;
  std::size_t label = 3;
  std::size_t name = 4;
  std::size_t status = 9;
  std::size_t bar = 0;
  std::array<std::size_t, std::size(gauges)> texts{};
};

Line gpu_headings(const GpuColumns& widths) {
  Line line;
  line.left("GPU", widths.label + 1, Tone::strong).left("NAME", widths.name + widths.gap, Tone::strong);
  for (std::size_t i = 0; i < std::size(gauges); ++i) {
    line.left(gauges[i].title, widths.bar + 1 + widths.texts[i] + widths.gap, Tone::strong);
  }
  if (widths.shows_activity) {
    for (const Extra& activity : activities) line.right(activity.title, widths.activity, Tone::strong).add(" ");
    line.add(" ");
  }
  return line.add("STATUS", Tone::strong);
}

Line gpu_row(const Scene& scene, const Gpu& gpu, bool selected, const GpuColumns& widths) {
  const Tone emphasis = selected ? Tone::strong : Tone::plain;
  Line line;
  line.left((selected ? ">" : " ") + short_label(gpu), widths.label + 1, emphasis);
  line.left(row_name(scene, gpu), widths.name, emphasis).left("", widths.gap);
  if (const auto reason = reason_for_state(gpu))
    return line.add(to_string(*reason), reason == Reason::asleep ? Tone::faint : Tone::bad);
  for (std::size_t i = 0; i < std::size(gauges); ++i) {
    const auto share = gauges[i].share(gpu);
    share ? line.bar(*share, widths.bar, gauges[i].tone(gpu)) : line.left("", widths.bar);
    line.right(gauges[i].text(gpu, widths.roomy), 1 + widths.texts[i], share ? Tone::plain : Tone::faint)
        .left("", widths.gap);
  }
  if (widths.shows_activity) {
    for (const Extra& activity : activities) {
      const auto percent = as<double>(gpu.reading(activity.id));
      line.right(percent ? formatted("{:.0f} %", *percent) : "-", widths.activity).add(" ");
    }
    line.add(" ");
  }
  const auto [status, tone] = status_of(scene, gpu);
  return line.add(status, tone);
}

}  // namespace

Frame gpu_panel(const Scene& scene, std::size_t selected, Size size) {
  const GpuColumns widths(scene, size.columns);
  const auto& rows = scene.rows();
  const bool scrolls = rows.size() >= size.lines;
  const std::size_t room = std::max<std::size_t>(less(size.lines, scrolls ? 2 : 1), 1);
  const std::size_t first = std::min(less(selected, room / 2), less(rows.size(), room));
  const std::size_t end = std::min(first + room, rows.size());
  Frame frame{gpu_headings(widths)};
  for (std::size_t i = first; i < end; ++i) frame.push_back(gpu_row(scene, *rows[i], i == selected, widths));
  if (scrolls) frame.emplace_back(formatted(" {} more above, {} below", first, rows.size() - end), Tone::faint);
  return frame;
}

Line detail_line(const Scene& scene, const Gpu& gpu) {
  Line line(gpu.label(), Tone::strong);
  if (const Throttle* throttle = throttle_of(gpu)) line.add("  ").add(throttle->warning, throttle->tone);
  for (const auto extras : {std::span<const Extra>(activities), std::span<const Extra>(further_details)}) {
    for (const auto& [title, id] : extras) {
      if (gpu.reading(id)) line.add(formatted("  {} ", title), Tone::faint).add(reading_cell(gpu, id).text);
    }
  }
  if (const Holder* holder = holder_of(gpu, scene.holders)) {
    line.add("  reserved by ", Tone::faint).add(who(holder->user, holder->program, holder->pid));
  }
  return line;
}

}  // namespace gpuscope::top
