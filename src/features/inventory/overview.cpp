#include "features/inventory/overview.hpp"

#include "base/text.hpp"
#include "model/usage.hpp"
#include "output/machine_errors.hpp"
#include "output/readings.hpp"
#include "output/sharing_text.hpp"

namespace gpuscope {
namespace {

using Fit = Table::Fit;

struct OverviewRow {
  const Machine& machine;
  const Gpu& gpu;
  bool nested;  ///< A MIG instance under its GPU
};

Table::Cell users_cell(const OverviewRow& row) {
  const Gpu& gpu = row.gpu;
  if (!gpu.answers()) return {*gpu.get<"state">(), gpu.state() == State::asleep ? Tone::faint : Tone::bad};
  if (!gpu.instances.empty()) return {formatted("MIG, {}", counted(gpu.instances.size(), "instance")), Tone::faint};
  if (const std::string users = users_text(gpu); !users.empty()) return users;
  const auto usage = usage_of(gpu);
  if (!gpu.processes || (usage && usage->in_doubt)) return {"?", Tone::faint};
  if (usage) return {"unseen process", Tone::warning};
  if (const Holder* waiter = next_in_queue(row.machine, gpu)) return {"queued for " + waiter->user, Tone::warning};
  return {"-", Tone::faint};
}

Table::Cell power_cell(const OverviewRow& row) {
  const auto draw = row.gpu.get<"power.draw">();
  const auto limit = row.gpu.get<"enforced.power.limit">();
  if (!draw) return {"-", Tone::faint};
  return limit ? formatted("{:.0f} / {:.0f} W", *draw, *limit) : formatted("{:.0f} W", *draw);
}

Table::Cell capability_cell(const OverviewRow& row) {
  const auto capability = row.gpu.get<"compute_cap">();
  const bool inferred = contains(row.gpu.inferred, field("compute_cap"));
  return capability ? (inferred ? "~" : "") + capability->text() : "-";
}

Table::Cell memory_cell(const OverviewRow& row) {
  return memory_in_use(row.gpu) + (row.gpu.get<"memory.shared_with_host">() == true ? "*" : "");
}

Table::Cell graded_cell(const Gpu& gpu, FieldId id, std::int64_t from, Tone tone) {
  Table::Cell cell = reading_cell(gpu, id);
  if (as<std::int64_t>(gpu.reading(id)).value_or(0) >= from) cell.tone = tone;
  return cell;
}

Table::Cell health_cell(const OverviewRow& row) {
  const auto health = row.gpu.health();
  return {row.gpu.get<"health">().value_or("-"), health == Health::ok ? Tone::faint : tone_of(health)};
}

bool is_unwell(const OverviewRow& row) { return row.gpu.health().value_or(Health::ok) != Health::ok; }

struct OverviewColumn {
  Table::Heading heading;
  Table::Cell (*cell)(const OverviewRow& row);
};

std::vector<OverviewColumn> overview_columns(std::span<const OverviewRow> rows, std::size_t machine_count) {
  using Cell = Table::Cell;
  // CUDA's numbers are the first to go on a narrow screen, unless they differ from the indices.
  const bool renumbered = std::ranges::any_of(rows, [](const OverviewRow& row) {
    const auto ordinal = row.gpu.get<"cuda.ordinal">();
    return ordinal && ordinal != row.gpu.get<"index">();
  });
  std::vector<OverviewColumn> columns{
      {{"GPU"}, [](const OverviewRow& row) { return Cell(short_label(row.gpu)); }},
      {{.title = "CUDA", .fit = Fit::right, .drop_order = renumbered ? 5 : 1},
       [](const OverviewRow& row) { return reading_cell(row.gpu, field("cuda.ordinal")); }},
      {{"NAME", Fit::cut}, [](const OverviewRow& row) { return Cell(short_name(row.gpu, row.nested)); }},
      {{.title = "CC", .fit = Fit::right, .drop_order = 2}, capability_cell},
      {{"MEMORY", Fit::right}, memory_cell},
      {{"UTIL", Fit::right},
       [](const OverviewRow& row) { return graded_cell(row.gpu, field("utilization.gpu"), 1, Tone::good); }},
      {{.title = "TEMP", .fit = Fit::right, .drop_order = 4},
       [](const OverviewRow& row) { return graded_cell(row.gpu, field("temperature.gpu"), 83, Tone::warning); }},
      {{.title = "POWER", .fit = Fit::right, .drop_order = 3}, power_cell}};
  if (machine_count > 1) {
    columns.insert(columns.begin(),
                   {{"HOST", Fit::cut}, [](const OverviewRow& row) { return Cell(row.machine.host); }});
  }
  if (std::ranges::any_of(rows, is_unwell)) columns.push_back({{"HEALTH"}, health_cell});
  columns.push_back({{.title = "USED BY", .fit = Fit::cut, .least_useful_width = 16}, users_cell});
  return columns;
}

std::vector<Table::Cell> unreachable_row(const Machine& machine, std::span<const OverviewColumn> columns) {
  std::vector<Table::Cell> cells;
  for (const OverviewColumn& column : columns) {
    if (column.heading.title == "HOST") {
      cells.emplace_back(machine.host);
    } else if (column.heading.title == "NAME") {
      cells.emplace_back("unreachable", Tone::bad);
    } else {
      cells.emplace_back("-", Tone::faint);
    }
  }
  return cells;
}

/// Sentences under the table, each about some of a machine's GPUs. Equal sentences are said once.
class Remarks {
 public:
  void add(const Gpu& gpu, const std::string& sentence, Tone tone) {
    auto same = std::ranges::find(remarks_, sentence, &Remark::sentence);
    if (same == remarks_.end()) same = remarks_.insert(same, {sentence, tone});
    same->labels.push_back(short_label(gpu));
  }

  [[nodiscard]] std::string render(const std::string& prefix, const Style& style) const {
    std::string text;
    for (const auto& [sentence, tone, labels] : remarks_) {
      const std::string line = formatted("{}GPU {}: {}", prefix, join(labels, ", "), printable(sentence));
      text += style.paint(wrapped(line, 0, style.width), tone) + '\n';
    }
    return text;
  }

 private:
  struct Remark {
    std::string sentence;
    Tone tone;
    std::vector<std::string> labels;
  };
  std::vector<Remark> remarks_;
};

std::string remarks_on(const Machine& machine, const std::string& prefix, const Style& style) {
  Remarks remarks;
  for (const Gpu& gpu : machine.gpus) {
    const auto health = gpu.health();
    if (health && health != Health::ok) remarks.add(gpu, health_reason(machine, gpu), tone_of(health));
  }
  for (const Gpu& board : machine.gpus) {
    for (const Gpu& gpu : board.instances.empty() ? std::span(&board, 1) : std::span(board.instances)) {
      for (const Holder* holder : holders_of(gpu, machine.reservations)) {
        remarks.add(gpu, reservation_text(machine, *holder), Tone::plain);
      }
    }
  }
  std::string text;
  for (const auto& error : machine_errors(machine)) {
    text += style.paint(wrapped(prefix + error, 0, style.width), Tone::bad) + '\n';
  }
  return text + remarks.render(prefix, style);
}

std::string queue_lines(const Machine& machine, const std::string& prefix, const Style& style) {
  constexpr std::size_t most_shown = 10;
  if (!machine.waiting) return "";
  const std::size_t shown = std::min(machine.waiting->size(), most_shown);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) {
    const std::string line = formatted("{}Queue {}: {}", prefix, i + 1, waiter_text(machine, (*machine.waiting)[i]));
    text += wrapped(line, 0, style.width) + '\n';
  }
  if (shown < machine.waiting->size()) {
    text += formatted("{}{} more are waiting; --json lists them all.\n", prefix, machine.waiting->size() - shown);
  }
  return text;
}

struct Footnote {
  bool (*applies)(const OverviewRow& row);
  std::string_view text;
};

constexpr Footnote footnotes[] = {
    {[](const OverviewRow& row) { return row.gpu.get<"memory.shared_with_host">() == true; },
     "* The GPU shares the host's memory.\n"},
    {[](const OverviewRow& row) { return contains(row.gpu.inferred, field("compute_cap")); },
     "~ Inferred from the product.\n"},
    {[](const OverviewRow& row) { return row.gpu.processes && row.gpu.owners == no_reading(Reason::no_permission); },
     "There is no permission to see if a GPU with no process belongs to a job or pod.\n"},
    {[](const OverviewRow& row) { return row.gpu.processes && row.gpu.owners == no_reading(Reason::implausible); },
     "The kubelet's checkpoint is damaged, so a GPU with no process may be a pod's.\n"},
    {[](const OverviewRow& row) { return is_unwell(row) || !machine_errors(row.machine).empty(); },
     "'gpuscope doctor' has the causes and the fixes.\n"},
};

}  // namespace

std::string render_overview(std::span<const Machine> machines, const Style& style) {
  std::vector<OverviewRow> rows;
  for (const Machine& machine : machines) {
    for (const Gpu& gpu : machine.gpus) {
      rows.push_back({.machine = machine, .gpu = gpu, .nested = false});
      for (const Gpu& instance : gpu.instances) rows.push_back({.machine = machine, .gpu = instance, .nested = true});
    }
  }
  const auto columns = overview_columns(rows, machines.size());
  std::vector<Table::Heading> headings(columns.size());
  std::ranges::transform(columns, headings.begin(), &OverviewColumn::heading);
  Table table(std::move(headings));
  auto row = rows.begin();
  for (const Machine& machine : machines) {
    if (machine.is_unreachable()) table.add(unreachable_row(machine, columns));
    for (; row != rows.end() && &row->machine == &machine; ++row) {
      std::vector<Table::Cell> cells;
      cells.reserve(columns.size());
      for (const OverviewColumn& column : columns) cells.push_back(column.cell(*row));
      table.add(std::move(cells));
    }
  }

  const bool fleet = machines.size() > 1;
  std::string text = (fleet ? "" : driver_summary(machines.front()) + '\n') + table.render(style);
  for (const Machine& machine : machines) {
    const std::string prefix = fleet ? printable(machine.host) + ", " : "";
    text += remarks_on(machine, prefix, style) + queue_lines(machine, prefix, style);
  }
  for (const auto& [applies, footnote] : footnotes) {
    if (std::ranges::any_of(rows, applies)) text += style.paint(footnote, Tone::faint);
  }
  return text;
}

}  // namespace gpuscope
