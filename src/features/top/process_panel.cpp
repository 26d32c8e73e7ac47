#include "base/text.hpp"
#include "base/units.hpp"
#include "features/top/panels.hpp"
#include "output/readings.hpp"

namespace gpuscope::top {
namespace {

using Order = Controls::Order;

struct Task {
  const Gpu* gpu;
  const Process* process;
  std::size_t position;  ///< In the order of the GPUs, which breaks ties
};

bool passes_filter(const Process& process, const std::string& filter) {
  return lower(formatted("{} {} {}", process.pid, process.user, process.command)).find(lower(filter)) !=
         std::string::npos;
}

// Amounts sort with the greatest first.
bool comes_before(const Process& a, const Process& b, Order order) {
  switch (order) {
    case Order::pid: return a.pid < b.pid;
    case Order::user: return a.user < b.user;
    case Order::memory: return a.memory.value_or(-1) > b.memory.value_or(-1);
    case Order::load: return a.load.value_or(-1) > b.load.value_or(-1);
    case Order::command: return a.command < b.command;
    default: return false;
  }
}

std::vector<Task> tasks_in(const Scene& scene, const Controls& controls) {
  const Gpu& selected = *scene.rows()[controls.selected];
  std::vector<Task> tasks;
  for (const Gpu* gpu : scene.rows()) {
    // A GPU that is split lists its instances' processes again.
    if (!gpu->processes || !gpu->instances.empty()) continue;
    const bool chosen =
        gpu == &selected || (!selected.instances.empty() && gpu->get<"index">() == selected.get<"index">());
    if (controls.selected_only && !chosen) continue;
    for (const Process& process : *gpu->processes) {
      if (passes_filter(process, controls.filter)) tasks.push_back({gpu, &process, tasks.size()});
    }
  }
  std::ranges::sort(tasks, [&](const Task& a, const Task& b) {
    if (comes_before(*b.process, *a.process, controls.order)) return false;
    return comes_before(*a.process, *b.process, controls.order) || a.position < b.position;
  });
  if (controls.reversed) std::ranges::reverse(tasks);
  return tasks;
}

/// In the order of Controls::Order.
using TaskCells = std::array<std::string, 6>;

Line task_line(const TaskCells& cells, Tone tone) {
  Line line;
  line.left(cells[0], 5, tone).right(cells[1], 7, tone).add("  ").left(cells[2], 12, tone);
  return line.right(cells[3], 10, tone).right(cells[4], 7, tone).add("  ").add(cells[5], tone);
}

}  // namespace

Frame process_panel(const Scene& scene, Controls& controls, Size size) {
  if (size.lines < 2) return {};
  const auto tasks = tasks_in(scene, controls);
  const std::size_t room = size.lines - 1;
  controls.page = std::min(controls.page, less(tasks.size(), 1) / room);
  const std::size_t first = controls.page * room;
  const std::size_t count = std::min(room, tasks.size() - first);

  TaskCells titles{"GPU", "PID", "USER", "MEMORY", "LOAD", "COMMAND"};
  const bool descending = (controls.order == Order::memory || controls.order == Order::load) != controls.reversed;
  titles[static_cast<std::size_t>(controls.order)] += descending ? "▼" : "▲";
  Frame frame{task_line(titles, Tone::strong)};
  if (count < tasks.size())
    frame[0].add(formatted("  {}-{} of {}, PgDn for more", first + 1, first + count, tasks.size()), Tone::faint);

  const auto or_unknown = [](const std::string& text) { return text.empty() ? "?" : text; };
  for (const auto& [gpu, process, position] : std::span(tasks).subspan(first, count)) {
    frame.push_back(task_line({' ' + short_label(*gpu), std::to_string(process->pid), or_unknown(process->user),
                               process->memory ? human_size(static_cast<double>(*process->memory)) : "-",
                               process->load ? formatted("{} %", *process->load) : "-", or_unknown(process->command)},
                              process->compute ? Tone::plain : Tone::faint));
  }
  const bool narrowed = controls.selected_only || !controls.filter.empty();
  if (tasks.empty())
    frame.emplace_back(narrowed ? " No process matches." : " No process is seen on the GPUs.", Tone::faint);
  return frame;
}

}  // namespace gpuscope::top
