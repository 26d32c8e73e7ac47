#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/print_machines.hpp"
#include "output/csv.hpp"

namespace gpuscope::cli {
namespace {

struct ProcessRow {
  const Machine& machine;
  const Gpu& gpu;  ///< The MIG instance, if it runs in one
  const Process& process;
};

const Gpu& place_of(const Process& process, const Gpu& gpu) {
  const auto found = std::ranges::find_if(gpu.instances, [&](const Gpu& instance) {
    return process.gpu_instance == instance.get<"mig.gpu_instance">().value_or(-1) &&
           process.compute_instance == instance.get<"mig.compute_instance">().value_or(-1);
  });
  return found == gpu.instances.end() ? gpu : *found;
}

std::vector<ProcessRow> process_rows(const LoadedMachines& loaded) {
  std::vector<ProcessRow> rows;
  for (const Machine& machine : loaded.machines) {
    for (const Gpu& gpu : machine.gpus) {
      if (gpu.processes) {
        for (const Process& process : *gpu.processes) rows.push_back({machine, place_of(process, gpu), process});
      } else if (gpu.answers()) {
        warn(formatted("{}'s processes cannot be listed: {}", gpu.label(), to_string(gpu.processes.error())));
      }
    }
  }
  return rows;
}

Json process_row_json(const ProcessRow& row) {
  Json::Object object{{"host", row.machine.host}, {"gpu", row.gpu.get<"index">()}};
  if (row.gpu.is_instance()) object.emplace_back("mig.index", row.gpu.get<"mig.index">());
  std::ranges::move(process_json(row.process, Commands::with_arguments), std::back_inserter(object));
  return object;
}

std::string processes_csv(std::span<const ProcessRow> rows, bool with_host, bool header) {
  const auto line = [&](const std::vector<std::string>& cells) {
    return csv_line(std::span(cells).subspan(with_host ? 0 : 1));
  };
  std::string text = header ? line({"host", "gpu", "pid", "user", "command", "memory.used"}) : "";
  for (const auto& [machine, gpu, process] : rows) {
    text += line({machine.host, std::to_string(gpu.get<"index">().value_or(-1)), std::to_string(process.pid),
                  process.user, process.command, process.memory ? std::to_string(*process.memory) : ""});
  }
  return text;
}

std::string processes_text(std::span<const ProcessRow> rows, bool with_host) {
  using enum Table::Fit;
  if (rows.empty()) return "No process is seen on the GPUs.\n";
  std::vector<Table::Heading> headings{{"HOST"}, {"GPU"},           {"PID", right},  {"USER"},
                                       {"TYPE"}, {"MEMORY", right}, {"COMMAND", cut}};
  const auto first = with_host ? 0 : 1;
  Table table({headings.begin() + first, headings.end()});
  const auto or_unknown = [](const std::string& text) { return text.empty() ? Table::Cell("?", Tone::faint) : text; };
  for (const auto& [machine, gpu, process] : rows) {
    const std::vector<Table::Cell> cells{machine.host,
                                         short_label(gpu),
                                         std::to_string(process.pid),
                                         or_unknown(process.user),
                                         process.compute && process.graphics ? "both"
                                         : process.graphics                  ? "graphics"
                                                                             : "compute",
                                         process.memory ? human_size(static_cast<double>(*process.memory)) : "-",
                                         or_unknown(process.command)};
    table.add({cells.begin() + first, cells.end()});
  }
  return table.render(Style::of(stdout));
}

int run_ps(const Arguments& arguments) {
  const LoadedMachines loaded = load_machines(
      arguments, {{field("mig.gpu_instance"), field("mig.compute_instance")}, {.instances = true, .processes = true}});
  const auto rows = process_rows(loaded);
  auto document = json_header(loaded.machines);
  switch (format_of(arguments)) {
    case Format::json:
      document.emplace_back("processes", json_array(rows, process_row_json));
      print_json(std::move(document));
      break;
    case Format::csv:
      print_csv(loaded.machines, processes_csv(rows, loaded.fleet, !arguments.has(no_header_option)));
      break;
    case Format::text:
      if (loaded.gpu_count() > 0) print_text(loaded.machines, processes_text(rows, loaded.fleet));
  }
  return loaded.listing_status();
}

constexpr Example ps_examples[] = {{"", "who runs what"}, {"-i 2 --json", "the same of one GPU, for a program"}};

}  // namespace

extern const Command ps_command{
    .name = "ps",
    .summary = "the processes on the GPUs",
    .description =
        "Lists each process on a GPU with its user, command and memory. In a container, processes outside it "
        "are nameless or missing, so an empty list does not prove a GPU idle.",
    .options = {selection_options, source_options, format_options},
    .examples = ps_examples,
    .run = run_ps};

}  // namespace gpuscope::cli
