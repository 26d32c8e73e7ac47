#include "cli/load_machines.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"

namespace gpuscope::cli {

std::chrono::nanoseconds interval_of(const Arguments& arguments) {
  const auto interval = arguments.duration("--interval").value_or(std::chrono::seconds(1));
  if (interval < std::chrono::milliseconds(10)) fail(bad_input("--interval: the least is 10ms"));
  return interval;
}

Format format_of(const Arguments& arguments) {
  if (arguments.has("--json") && arguments.has("--csv")) fail(bad_input("choose one of --json and --csv"));
  return arguments.has("--json") ? Format::json : arguments.has("--csv") ? Format::csv : Format::text;
}

Selection selection_of(const Arguments& arguments, Scope scope) {
  Selection selection{.visible = arguments.has("--visible") || (scope == Scope::visible && !arguments.has("--from"))};
  for (const auto& list : arguments.values("--gpu")) {
    for (const auto reference : split(list, ',')) selection.gpus.emplace_back(trim(reference));
  }
  for (const auto& text : arguments.values("--where")) selection.where.add(must(Condition::parse(text)));
  return selection;
}

std::vector<Column> parse_columns(std::span<const std::string> lists) {
  std::vector<Column> columns;
  for (const auto& list : lists) {
    for (const auto name : split(list, ',')) {
      if (!trim(name).empty()) columns.push_back({std::string(trim(name)), must(parse_field(name))});
    }
  }
  if (columns.empty()) fail(bad_input("name at least one field; 'gpuscope fields' lists them"));
  return columns;
}

std::vector<FieldId> ids_of(std::span<const Column> columns) {
  std::vector<FieldId> ids(columns.size());
  std::ranges::transform(columns, ids.begin(), &Column::id);
  return ids;
}

const System& system_of(const Arguments& arguments) {
  const auto open = [&] {
    const auto sources = arguments.values("--from");
    if (sources.size() > 1) fail(bad_input("this command looks at one machine, so it takes one --from"));
    if (!sources.empty()) return must(System::recorded(sources.front()));
    return System::live({arguments.duration("--timeout").value_or(Options().timeout), arguments.has("--no-wake")});
  };
  static const System& system = *new System(open());
  return system;
}

std::size_t Sight::gpu_count() const {
  std::size_t count = 0;
  for (const Machine& machine : machines) count += machine.gpus.size();
  return count;
}

int Sight::listing_status() const {
  if (unreadable) return Exit::bad_usage;
  if (gpu_count() == 0) {
    if (std::ranges::any_of(machines, &Machine::has_dead_driver)) return Exit::cannot_ask;
    warn("no GPU matches");
    return Exit::no;
  }
  const auto is_there = [](const Gpu& gpu) { return gpu.answers() || gpu.get<"state">() == "asleep"; };
  if (!machines.front().recording.empty() || std::ranges::any_of(machines.front().gpus, is_there)) return Exit::done;
  warn("run 'gpuscope doctor' to find the cause");
  return Exit::cannot_ask;
}

Sight look_at_recordings(std::span<const std::string> sources, const Request& request) {
  auto [machines, errors] = read_fleet(sources, request);
  for (const Error& error : errors) warn(error.message);
  if (machines.empty()) quit(Exit::bad_usage);
  std::error_code ignored;
  const bool fleet =
      machines.size() + errors.size() > 1 || std::filesystem::is_directory(os::path_of(sources.front()), ignored);
  return {std::move(machines), fleet, !errors.empty()};
}

Sight look(const Arguments& arguments, Request request, Scope scope) {
  request.selection = selection_of(arguments, scope);
  static_cast<void>(format_of(arguments));  // Bad usage is refused before the driver is asked.
  static_cast<void>(arguments.duration("--timeout"));
  Sight sight;
  if (const auto sources = arguments.values("--from"); sources.empty()) {
    sight.machines.push_back(must(system_of(arguments).read(request)));
  } else {
    sight = look_at_recordings(sources, request);
  }
  for (const Machine& machine : sight.machines) {
    for (const auto& warning : machine.warnings)
      warn(sight.fleet ? formatted("{}: {}", machine.host, warning) : warning);
  }
  return sight;
}

void print_text(std::span<const Machine> machines, const std::string& text) {
  const std::string label = provenance(machines);
  print(label.empty() ? text : formatted("{}\n{}", Style::of(stdout).paint(label, Tone::warning), text));
}

void print_csv(std::span<const Machine> machines, const std::string& csv) {
  if (const std::string label = provenance(machines); !label.empty()) warn(label);
  print(csv);
}

void write_output(const Arguments& arguments, const std::string& text) {
  const auto path = arguments.value("--output").value_or("-");
  path == "-" ? print(text) : must(os::replace_file(path, text));
}

void print_readings(const Arguments& arguments, const Sight& sight, std::vector<Column> columns) {
  if (sight.fleet && std::ranges::count(columns, field("host"), &Column::id) == 0) {
    columns.insert(columns.begin(), {"host", field("host")});
  }
  const bool header = !arguments.has("--no-header");
  switch (format_of(arguments)) {
    case Format::json: return print_json(readings_json(sight.machines, columns));
    case Format::csv: return print_csv(sight.machines, readings_csv(sight.machines, columns, header));
    case Format::text:
      if (sight.gpu_count() == 0) return;
      (header ? print_text : print_csv)(sight.machines,
                                        readings_table(sight.machines, columns, header).render(Style::of(stdout)));
  }
}

}  // namespace gpuscope::cli
