#include "base/text.hpp"
#include "features/top/panels.hpp"
#include "model/usage.hpp"

namespace gpuscope::top {
namespace {

bool passes_filter(const Process& process, const std::string& filter) {
  const std::string text =
      formatted("{} {} {} {}", process.pid, process.user, workload_text(process.workload), process.command);
  return lower(text).find(lower(filter)) != std::string::npos;
}

bool comes_before(const ProcessRow& a, const ProcessRow& b, const ProcessColumn& column) {
  if (column.number == nullptr) return column.text(a) < column.text(b);
  return column.greatest_first ? column.number(a) > column.number(b) : column.number(a) < column.number(b);
}

std::vector<ProcessRow> listed_processes(const Dashboard& dashboard, const Controls& controls,
                                         const ProcessColumn& order) {
  const Gpu& selected = *dashboard.rows()[controls.selected];
  std::vector<ProcessRow> rows = dashboard.processes();
  std::erase_if(rows, [&](const ProcessRow& row) {
    const bool on_selected =
        row.gpu == &selected || (!selected.instances.empty() && row.gpu->get<"index">() == selected.get<"index">());
    return (controls.selected_only && !on_selected) || !passes_filter(*row.process, controls.filter);
  });
  std::ranges::stable_sort(rows, [&](const ProcessRow& a, const ProcessRow& b) { return comes_before(a, b, order); });
  if (controls.reversed) std::ranges::reverse(rows);
  return rows;
}

Line line_of(const Table::Line& pieces) {
  Line line;
  for (const auto& [spaces, text, tone] : pieces) line.left("", spaces).add(text, tone);
  return line;
}

}  // namespace

Frame process_panel(const Dashboard& dashboard, Controls& controls, Size size) {
  if (size.lines < 2) return {};
  auto columns = process_columns(dashboard.processes(), HostColumn::without);
  std::erase_if(columns, [](const ProcessColumn* column) { return column->title == "TYPE"; });  // Graphics are faint.
  const auto column_count = static_cast<int>(columns.size());
  controls.sort_column = (controls.sort_column % column_count + column_count) % column_count;
  const ProcessColumn& order = *columns[controls.sort_column];
  const auto rows = listed_processes(dashboard, controls, order);

  const bool has_pages = rows.size() >= size.lines && size.lines > 2;
  const std::size_t room = size.lines - (has_pages ? 2 : 1);
  controls.page = std::min(controls.page, minus_or_zero(rows.size(), 1) / room);
  const std::size_t first = controls.page * room;
  const std::size_t count = std::min(room, rows.size() - first);

  Table table = process_table(columns, &order, order.greatest_first != controls.reversed ? "▼" : "▲");
  for (const ProcessRow& row : std::span(rows).subspan(first, count)) {
    auto cells = process_cells(row, columns);
    cells.front().text.insert(0, " ");  // Under the GPUs' own numbers.
    table.add(std::move(cells));
  }
  Frame frame;
  std::ranges::transform(table.lines(size.columns), std::back_inserter(frame), line_of);
  if (has_pages)
    frame.emplace_back(formatted(" {}-{} of {}, PgDn for more", first + 1, first + count, rows.size()), Tone::faint);
  const bool narrowed = controls.selected_only || !controls.filter.empty();
  if (rows.empty())
    frame.emplace_back(narrowed ? " No process matches." : " No process is seen on the GPUs.", Tone::faint);
  return frame;
}

}  // namespace gpuscope::top
