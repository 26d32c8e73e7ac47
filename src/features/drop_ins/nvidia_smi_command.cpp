// The parts of nvidia-smi that scripts parse. Like it, this writes its errors to standard output.
#include <thread>

#include "base/text.hpp"
#include "cli/help.hpp"
#include "cli/print_machines.hpp"
#include "features/drop_ins/smi_text.hpp"

namespace gpuscope::cli {

extern const Command compat_nvidia_smi_command;

namespace {

constexpr Option list_gpus_option{"-L,--list-gpus", "", "a line for each GPU and MIG instance"};
constexpr Option query_gpu_option{"--query-gpu", "FIELD,...", "a row for each GPU"};
constexpr Option query_compute_apps_option{"--query-compute-apps", "FIELD,...", "a row for each compute process"};
constexpr Option smi_format_option{"--format", "csv[,noheader][,nounits]", "how to write the rows"};
constexpr Option id_option{"-i,--id", "LIST", "only these GPUs: by index, UUID or PCI bus id"};
constexpr Option loop_option{"-l,--loop", "SECONDS", "repeat for ever (every 5 seconds if no number follows)",
                             Option::Takes::optional_value};
constexpr Option loop_ms_option{"-lms,--loop-ms", "MILLISECONDS", "the same, more often"};
constexpr Option smi_help_option{"-h,--help", "", "this help"};

enum SmiExit {
  smi_bad_argument = 2,
  smi_not_found = 6,
  smi_no_driver = 9,
  smi_gpu_lost = 15,
  smi_mismatch = 18,
  smi_other = 255
};

constexpr Option smi_options[] = {list_gpus_option,  query_gpu_option, query_compute_apps_option,
                                  smi_format_option, id_option,        loop_option,
                                  loop_ms_option,    smi_help_option};

[[noreturn]] void smi_fail(int status, std::string_view message) {
  print(message);
  quit(status);
}

// Options such as -lms have one dash and several letters, which no parser of options takes.
Arguments parse_smi_words(std::span<const std::string> words) {
  Arguments arguments;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto name = std::string_view(*word).substr(0, word->find('='));
    const auto* option = std::ranges::find_if(
        smi_options, [&](const Option& known) { return std::ranges::count(split(known.names, ','), name) != 0; });
    if (option == std::end(smi_options)) {
      smi_fail(smi_other,
               formatted("ERROR: Option {} is not recognized by gpuscope's nvidia-smi. Please run 'nvidia-smi -h'.\n\n",
                         printable(*word)));
    }
    auto& values = arguments.options[option->key()];
    const bool value_follows = word + 1 != words.end() && !word[1].starts_with('-');
    if (name.size() < word->size()) {
      values.push_back(word->substr(name.size() + 1));
    } else if (!option->value.empty() && value_follows) {
      values.push_back(*++word);
    } else if (!option->value.empty() && option->takes != Option::Takes::optional_value) {
      smi_fail(smi_other,
               formatted("ERROR: Option {} is missing its value. Please run 'nvidia-smi -h' for help.\n\n", name));
    }
  }
  return arguments;
}

/// A column of either query: a field of the GPU, or else something of the process.
struct SmiColumn {
  std::string_view name;
  std::string heading;
  std::optional<FieldId> id;
  std::string (*of_process)(const Process& process, bool units) = nullptr;
};

std::vector<SmiColumn> process_columns() {
  const auto program = [](const Process& process, bool) {
    return process.program.empty() ? "[Not Found]" : printable(process.program);
  };
  const auto memory = [](const Process& process, bool units) { return smi::mebibytes(process.memory, units); };
  return {{"timestamp", "timestamp", field("timestamp")},
          {"gpu_name", "gpu_name", field("name")},
          {"gpu_bus_id", "gpu_bus_id", field("pci.bus_id")},
          {"gpu_serial", "gpu_serial", field("serial")},
          {"gpu_uuid", "gpu_uuid", field("uuid")},
          {"pid", "pid", {}, [](const Process& process, bool) { return std::to_string(process.pid); }},
          {"process_name", "process_name", {}, program},
          {"name", "process_name", {}, program},
          {"used_gpu_memory", "used_gpu_memory [MiB]", {}, memory},
          {"used_memory", "used_gpu_memory [MiB]", {}, memory}};
}

std::vector<SmiColumn> parse_smi_columns(std::string_view list, bool of_processes) {
  const auto known = process_columns();
  std::vector<SmiColumn> columns;
  for (const auto name : split(list, ',')) {
    const auto id = find_field(name);
    if (const auto found = std::ranges::find(known, name, &SmiColumn::name); of_processes && found != known.end()) {
      columns.push_back(*found);
    } else if (!of_processes && id && (describe(*id).name == name || describe(*id).alias == name)) {
      columns.push_back({name, smi::heading(*id), id});
    } else if (!name.empty()) {
      smi_fail(smi_bad_argument, formatted("Field \"{}\" is not a valid field to query.\n\n", printable(name)));
    }
  }
  return columns;
}

Machine read_as_smi(const System& system, const Request& request) {
  auto machine = system.read(request);
  if (machine) return std::move(*machine);
  switch (machine.error().kind) {
    case ErrorKind::bad_input:
    case ErrorKind::no_gpu: smi_fail(smi_not_found, "No devices were found\n");
    case ErrorKind::driver_mismatch:
      smi_fail(smi_mismatch, "Failed to initialize NVML: Driver/library version mismatch\n");
    case ErrorKind::no_driver:
      smi_fail(smi_no_driver,
               "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure that the "
               "latest NVIDIA driver is installed and running.\n\n");
    default: smi_fail(smi_other, formatted("Failed to initialize NVML: {}\n", machine.error().message));
  }
}

int status_as_smi(const Machine& machine) {
  return std::ranges::any_of(machine.gpus, [](const Gpu& gpu) { return gpu.state() == State::lost; }) ? smi_gpu_lost
         : std::ranges::any_of(machine.gpus, [](const Gpu& gpu) { return gpu.state() == State::timeout; }) ? smi_other
                                                                                                           : 0;
}

int list_as_smi() {
  // With `state`, a broken driver fails here as it does in nvidia-smi.
  const Machine machine = read_as_smi(
      system_of({}), {{field("state"), field("name"), field("uuid"), field("mig.profile")}, {.instances = true}});
  std::string text;
  for (const Gpu& gpu : machine.gpus) {
    const auto cell = [](const Gpu& of, FieldId id) { return smi::cell(of, id, false); };
    text += gpu.answers()
                ? formatted("{}: {} (UUID: {})\n", gpu.label(), cell(gpu, field("name")), cell(gpu, field("uuid")))
                : formatted("Unable to determine the device handle for gpu {}: {}\n", cell(gpu, field("pci.bus_id")),
                            *gpu.get<"state">());
    for (const Gpu& part : gpu.instances) {
      text += formatted("  MIG {:<11} Device {:>2}: (UUID: {})\n", cell(part, field("mig.profile")),
                        cell(part, field("mig.index")), cell(part, field("uuid")));
    }
  }
  print_csv({&machine, 1}, text);
  return status_as_smi(machine);
}

std::string smi_rows(const Machine& machine, std::span<const SmiColumn> columns, bool of_processes, bool units) {
  std::string text;
  const auto add_row = [&](const Gpu& gpu, const Process& process) {
    std::vector<std::string> cells;
    for (const SmiColumn& column : columns)
      cells.push_back(column.id ? smi::cell(gpu, *column.id, units) : column.of_process(process, units));
    text += join(cells, ", ") + '\n';
  };
  for (const Gpu& gpu : machine.gpus) {
    for (const Process& process :
         of_processes ? gpu.processes.value_or(std::vector<Process>()) : std::vector<Process>(1)) {
      if (process.compute) add_row(gpu, process);
    }
  }
  return text;
}

std::optional<std::chrono::milliseconds> loop_of(const Arguments& arguments) {
  const bool in_milliseconds = arguments.has(loop_ms_option);
  if (!in_milliseconds && !arguments.has(loop_option)) return std::nullopt;
  const auto count =
      parse_integer(arguments.value(in_milliseconds ? loop_ms_option : loop_option).value_or("5")).value_or(0);
  if (count <= 0 || count > 1'000'000'000) {
    smi_fail(smi_bad_argument,
             "Provided [-l(ms) | --loop(-ms)=] value is incorrect. Loop frequency must be greater than 0.\n\n");
  }
  return std::chrono::milliseconds(in_milliseconds ? count : count * 1000);
}

int query_as_smi(const Arguments& arguments) {
  const bool of_processes = arguments.has(query_compute_apps_option);
  const std::string list = *arguments.value(of_processes ? query_compute_apps_option : query_gpu_option);
  const auto columns = parse_smi_columns(list, of_processes);
  const std::string format = arguments.value(smi_format_option).value_or("csv");
  const auto modifiers = split(format, ',');
  if (std::ranges::any_of(modifiers,
                          [](auto word) { return word != "csv" && word != "noheader" && word != "nounits"; })) {
    smi_fail(smi_bad_argument, "Format modifier is not recognized.\n");
  }
  const auto interval = loop_of(arguments);

  Request request{
      {field("state")},
      {.processes = of_processes},
      selection_of(
          {.options = {{gpu_option.key(), {arguments.values(id_option).begin(), arguments.values(id_option).end()}}}})};
  std::vector<std::string> headings;
  for (const SmiColumn& column : columns) {
    headings.push_back(column.heading);
    if (column.id)
      request.fields.insert(request.fields.end(), {*column.id, smi::needs_context(*column.id).value_or(*column.id)});
  }
  const System& system = system_of({});
  const bool units = std::ranges::count(modifiers, "nounits") == 0;
  Machine machine = read_as_smi(system, request);
  print_csv({&machine, 1}, std::ranges::count(modifiers, "noheader") != 0 ? "" : join(headings, ", ") + '\n');
  for (auto due = std::chrono::steady_clock::now();; machine = read_as_smi(system, request)) {
    print(smi_rows(machine, columns, of_processes, units));
    if (!interval) return status_as_smi(machine);
    due = std::max(due + *interval, std::chrono::steady_clock::now());
    std::this_thread::sleep_until(due);
  }
}

int run_compat_nvidia_smi(const Arguments& words) {
  const Arguments arguments = parse_smi_words(words.operands);
  if (arguments.has(smi_help_option))
    return print(command_help(compat_nvidia_smi_command, Style::of(stdout))), Exit::done;
  const auto jobs =
      std::ranges::count_if(std::span(smi_options, 3), [&](const Option& job) { return arguments.has(job); });
  if (jobs != 1 || (arguments.has(list_gpus_option) && arguments.options.size() > 1)) {
    smi_fail(smi_bad_argument,
             "ERROR: gpuscope's nvidia-smi takes -L alone, or one of --query-gpu and --query-compute-apps. For a "
             "table, run 'gpuscope'.\n\n");
  }
  return arguments.has(list_gpus_option) ? list_as_smi() : query_as_smi(arguments);
}

constexpr Example smi_examples[] = {
    {"--query-gpu=name,memory.free --format=csv,noheader,nounits", "as a script would ask"}};

}  // namespace

const Command compat_nvidia_smi_command{
    .name = "compat nvidia-smi",
    .summary = "the parts of nvidia-smi that scripts parse",
    .description =
        "Writes the same text, and exits with the same codes, as nvidia-smi does for these options, and refuses the "
        "others. A link to gpuscope named nvidia-smi does the same.",
    .options = {smi_options},
    .examples = smi_examples,
    .run = run_compat_nvidia_smi,
    .style = Command::Style::drop_in};

}  // namespace gpuscope::cli
