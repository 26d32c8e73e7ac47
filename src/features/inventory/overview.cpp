#include "features/inventory/overview.hpp"

#include "base/text.hpp"
#include "features/sharing/public.hpp"
#include "model/usage.hpp"
#include "output/readings.hpp"

namespace gpuscope {
namespace {

using Fit = Table::Fit;

Table::Cell users_cell(const Gpu& gpu, const Holder* holder) {
  if (!gpu.answers()) return {*gpu.get<"state">(), gpu.state() == State::asleep ? Tone::faint : Tone::bad};
  if (!gpu.instances.empty()) return {formatted("MIG, {}", counted(gpu.instances.size(), "instance")), Tone::faint};
  if (!gpu.processes && holder == nullptr) return {"?", Tone::faint};
  std::vector<std::string> users;
  if (holder != nullptr) users.push_back(holder->user);
  for (const Process& process : gpu.processes.value_or(std::vector<Process>())) {
    const std::string user = !process.user.empty()      ? process.user
                             : !process.program.empty() ? std::string(file_name(process.program))
                                                        : formatted("pid {}", process.pid);
    if (std::ranges::count(users, user) == 0) users.push_back(user);
  }
  if (holder != nullptr) users.front() += " (reserved)";
  if (!users.empty()) return join(users, ", ");
  return usage_of(gpu) ? Table::Cell("unseen process", Tone::warning) : Table::Cell("-", Tone::faint);
}

Table::Cell power_cell(const Gpu& gpu) {
  const auto draw = gpu.get<"power.draw">();
  const auto limit = gpu.get<"enforced.power.limit">();
  if (!draw) return {"-", Tone::faint};
  return limit ? formatted("{:.0f} / {:.0f} W", *draw, *limit) : formatted("{:.0f} W", *draw);
}

Table::Cell graded_cell(const Gpu& gpu, FieldId id, std::int64_t from, Tone tone) {
  Table::Cell cell = reading_cell(gpu, id);
  if (as<std::int64_t>(gpu.reading(id)).value_or(0) >= from) cell.tone = tone;
  return cell;
}

std::vector<Table::Cell> overview_row(const Gpu& gpu, const Holder* holder, bool nested) {
  const auto capability = gpu.get<"compute_cap">();
  const bool inferred = std::ranges::count(gpu.inferred, field("compute_cap")) != 0;
  return {short_label(gpu),
          reading_cell(gpu, field("cuda.ordinal")),
          short_name(gpu, nested),
          capability ? (inferred ? "~" : "") + capability->text() : "-",
          memory_in_use(gpu) + (gpu.get<"memory.shared_with_host">() == true ? "*" : ""),
          graded_cell(gpu, field("utilization.gpu"), 1, Tone::good),
          graded_cell(gpu, field("temperature.gpu"), 83, Tone::warning),
          power_cell(gpu),
          users_cell(gpu, holder)};
}

std::string reservation_lines(const Machine& machine, std::span<const Holder> holders) {
  std::string text;
  for (const Holder& holder : holders) {
    std::vector<std::string> labels;
    for (const Gpu& board : machine.gpus) {
      for (const Gpu& gpu : board.instances.empty() ? std::span(&board, 1) : std::span(board.instances)) {
        if (holder_of(gpu, holders) == &holder) labels.push_back(short_label(gpu));
      }
    }
    if (labels.empty()) continue;
    text += formatted("GPU {}: reserved by {} since {}Z\n", join(labels, ", "),
                      who(holder.user, holder.program, holder.pid),
                      printable(holder.since.substr(0, holder.since.find('.'))));
  }
  return text;
}

}  // namespace

std::string render_overview(std::span<const Machine> machines, std::span<const Holder> holders, const Style& style) {
  const bool fleet = machines.size() > 1;
  std::vector<Table::Heading> headings{{"GPU"},
                                       {"CUDA", Fit::right},
                                       {"NAME", Fit::cut},
                                       {"CC", Fit::right},
                                       {"MEMORY", Fit::right},
                                       {"LOAD", Fit::right},
                                       {"TEMP", Fit::right},
                                       {"POWER", Fit::right},
                                       {"USED BY", Fit::cut}};
  if (fleet) headings.insert(headings.begin(), {"HOST", Fit::cut});
  Table table(std::move(headings));
  bool shared = false;
  bool inferred = false;
  for (const Machine& machine : machines) {
    const auto add = [&](const Gpu& gpu, bool nested) {
      auto row = overview_row(gpu, holder_of(gpu, holders), nested);
      if (fleet) row.insert(row.begin(), machine.host);
      table.add(std::move(row));
    };
    for (const Gpu& gpu : machine.gpus) {
      add(gpu, false);
      for (const Gpu& instance : gpu.instances) add(instance, true);
      shared |= gpu.get<"memory.shared_with_host">() == true;
      inferred |= !gpu.inferred.empty();
    }
  }
  return (fleet ? "" : driver_summary(machines.front()) + '\n') + table.render(style) +
         reservation_lines(machines.front(), holders) +
         style.paint(shared ? "* The GPU shares the host's memory.\n" : "", Tone::faint) +
         style.paint(inferred ? "~ Inferred from the product.\n" : "", Tone::faint);
}

}  // namespace gpuscope
