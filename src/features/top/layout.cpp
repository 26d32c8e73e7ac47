#include "base/text.hpp"
#include "features/top/panels.hpp"
#include "output/readings.hpp"

namespace gpuscope::top {
namespace {

constexpr std::pair<std::string_view, std::string_view> help_entries[] = {
    {"↑ ↓  k j", "select a GPU, for the details and the plots"},
    {"Tab", "show everything, only the plots, or only the processes"},
    {"← →  s", "sort the processes by another column"},
    {"r", "reverse their order"},
    {"/", "filter them by pid, user or command; Esc clears the filter"},
    {"g", "only those of the selected GPU"},
    {"PgUp PgDn", "turn their pages"},
    {"Space", "pause"},
    {"? h F1", "this help"},
    {"q", "quit"},
    {"", ""},
    {"LOAD", "share of time in which any kernel ran, however small"},
    {"SM", "share of the multiprocessors that were really busy (Hopper on)"},
    {"TENSOR", "share of time in which the tensor cores worked (Hopper on)"},
    {"STATUS", "what holds the clocks down, and who has reserved the GPU"},
};

Frame help_panel() {
  Frame frame(1);
  for (const auto& [keys, effect] : help_entries) frame.emplace_back(" ").left(keys, 12, Tone::strong).add(effect);
  return frame;
}

Line title_line(const Scene& scene, std::size_t columns) {
  Line line("gpuscope top  ", Tone::strong);
  if (!scene.machine()) return line;
  const Machine& machine = *scene.machine();
  // First, where no narrow screen can cut it off.
  if (const auto label = provenance({&machine, 1}); !label.empty()) line.add(label + "  ", Tone::warning);
  if (const auto driver = driver_summary(machine); line.width() + display_width(driver) <= columns) line.add(driver);
  const std::string time = machine.recording.empty() ? machine.taken_at.substr(11, 8) + " UTC" : "";
  return line.width() + time.size() < columns ? line.right(time, columns - line.width(), Tone::faint) : line;
}

Line footer_line(const Scene& scene, const Controls& controls) {
  if (controls.typing)
    return Line("filter: ", Tone::strong)
        .add(controls.filter + "_  ")
        .add("Enter keeps it, Esc clears it", Tone::faint);
  if (controls.help) return Line("Any key goes back.", Tone::faint);
  Line line;
  if (!scene.trouble.empty()) line.add(scene.trouble + "  ", Tone::bad);
  if (controls.paused) line.add("paused  ", Tone::warning);
  if (!controls.filter.empty()) line.add(formatted("filter: {}  ", controls.filter), Tone::warning);
  if (controls.selected_only) line.add("selected GPU only  ", Tone::warning);
  return line.add("q quit  ? help  ↑↓ GPU  ←→ sort  / filter  Tab view", Tone::faint);
}

Frame body(const Scene& scene, Controls& controls, Size size) {
  using View = Controls::View;
  if (controls.help) return help_panel();
  if (scene.rows().empty()) return {Line(), Line(scene.machine() ? "No GPU matches." : "Waiting for the driver…")};
  controls.selected = std::min(controls.selected, scene.rows().size() - 1);
  const Gpu& selected = *scene.rows()[controls.selected];

  // On a screen of 24 lines, the first view leaves just enough for sixteen GPUs.
  const std::size_t for_gpus = controls.view == View::everything ? less(size.lines, 5) : size.lines / 3;
  Frame frame = gpu_panel(scene, controls.selected, {size.columns, for_gpus});
  const auto lines_left = [&] { return less(size.lines, frame.size()); };
  const auto append = [&](Frame panel) { std::ranges::move(panel, std::back_inserter(frame)); };
  const std::size_t spacing = lines_left() >= 12 ? 1 : 0;

  if (controls.view != View::processes) {
    append(Frame(spacing));
    frame.push_back(detail_line(scene, selected));
    const std::size_t share = std::clamp<std::size_t>(lines_left() * 3 / 5, 2, 16);
    append(plot_panel(scene, selected, {size.columns, controls.view == View::plots ? lines_left() : share}));
  }
  if (controls.view != View::plots) {
    append(Frame(spacing));
    append(process_panel(scene, controls, {size.columns, lines_left()}));
  }
  return frame;
}

}  // namespace

Frame draw(const Scene& scene, Controls& controls, Size size) {
  const std::size_t inner = less(size.lines, 2);
  Frame frame = body(scene, controls, {size.columns, inner});
  frame.resize(inner);
  frame.insert(frame.begin(), title_line(scene, size.columns));
  frame.push_back(footer_line(scene, controls));
  frame.resize(size.lines);
  return frame;
}

}  // namespace gpuscope::top
