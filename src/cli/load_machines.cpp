#include "cli/load_machines.hpp"

#include <gpuscope/fleet.hpp>

#include "base/text.hpp"
#include "health/triage/symptom.hpp"
#include "model/installation.hpp"
#include "os/file_kind.hpp"
#include "sources/remote/address.hpp"

namespace gpuscope::cli {
namespace {

System open_system(const Arguments& arguments) {
  const auto sources = arguments.values(from_option);
  if (sources.empty()) return System::live(options_of(arguments));
  if (sources.size() > 1) fail(bad_input("this command looks at one machine, so it takes one --from"));
  if (remote::is_address(sources.front())) return must(System::remote(sources.front(), options_of(arguments)));
  return must(System::recorded(sources.front()));
}

std::string why_no_gpus(const Machine& text) {
  if (!triage::Case(text).cards().empty())
    return "the report has no output of nvidia-smi, and names a GPU only in its text, which 'doctor' and 'recommend' "
           "go by";
  return formatted("it is only {}, which does not say what GPUs there are; 'gpuscope doctor --from' reads it",
                   text.installation->log ? "a kernel log" : "a program's error or other text");
}

void warn_of_machine(const Machine& machine, bool with_host) {
  const std::string prefix = with_host ? printable(machine.host) + ": " : "";
  if (machine.is_unreachable()) {
    warn(formatted("{}: {}", printable(machine.host), machine.error.message));
  } else if (machine.status == Machine::Status::log_only) {
    warn(prefix + why_no_gpus(machine));
  } else {
    for (const auto& warning : machine.warnings) warn(prefix + warning);
  }
}

}  // namespace

void add_listed_hosts(Arguments& arguments) {
  for (const auto& path : arguments.values(hosts_option)) {
    auto hosts = read_hosts_file(path);
    if (!hosts) fail(bad_input("--hosts: {}", hosts.error().message));
    std::ranges::move(*hosts, std::back_inserter(arguments.options[from_option.key()]));
  }
}

Options options_of(const Arguments& arguments) {
  return {.timeout = arguments.duration(timeout_option).value_or(Options().timeout),
          .no_wake = arguments.has(no_wake_option)};
}

bool names_hosts(const Arguments& arguments) {
  const auto sources = arguments.values(from_option);
  if (sources.size() != 1) return !sources.empty();
  return remote::is_address(sources.front()) || os::is_folder(sources.front());
}

const System& system_of(const Arguments& arguments) {
  static const System& system = *new System(open_system(arguments));
  return system;
}

bool LoadedMachines::has(Machine::Status status) const { return contains(machines, status, &Machine::status); }

std::size_t LoadedMachines::gpu_count() const {
  std::size_t count = 0;
  for (const Machine& machine : machines) count += machine.gpus.size();
  return count;
}

int LoadedMachines::listing_status() const {
  if (unreadable) return Exit::bad_usage;
  if (any_unreachable()) return Exit::cannot_ask;
  if (gpu_count() == 0) {
    if (has(Machine::Status::log_only)) return Exit::cannot_tell;
    if (has(Machine::Status::dead_driver)) return Exit::cannot_ask;
    warn("no GPU matches");
    return Exit::no;
  }
  if (!machines.front().recording.empty() || std::ranges::any_of(machines.front().gpus, is_present)) return Exit::done;
  warn("run 'gpuscope doctor' to find the cause");
  return Exit::cannot_ask;
}

LoadedMachines load_recordings(std::span<const std::string> sources, const Request& request, const Options& options) {
  auto [machines, errors] = read_fleet(sources, request, options);
  for (const Error& error : errors) warn(error.message);
  if (machines.empty()) quit(Exit::bad_usage);
  const bool fleet = machines.size() + errors.size() > 1 || os::is_folder(sources.front());
  return {.machines = std::move(machines), .fleet = fleet, .unreadable = !errors.empty()};
}

LoadedMachines load_machines(const Arguments& arguments, Request request, Scope scope) {
  request.selection = selection_of(arguments, scope);
  static_cast<void>(format_of(arguments));  // Bad usage is refused before the driver is asked.
  const Options options = options_of(arguments);
  LoadedMachines loaded;
  if (const auto sources = arguments.values(from_option); sources.empty()) {
    loaded.machines.push_back(must(system_of(arguments).read(request)));
  } else {
    loaded = load_recordings(sources, request, options);
    loaded.fleet |= arguments.has(hosts_option);
  }
  for (const Machine& machine : loaded.machines) warn_of_machine(machine, loaded.fleet);
  if (!loaded.fleet && loaded.any_unreachable()) quit(Exit::cannot_ask);
  return loaded;
}

}  // namespace gpuscope::cli
