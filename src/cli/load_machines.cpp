#include "cli/load_machines.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "os/paths.hpp"

namespace gpuscope::cli {

const System& system_of(const Arguments& arguments) {
  const auto open = [&] {
    const auto sources = arguments.values(from_option);
    if (sources.size() > 1) fail(bad_input("this command looks at one machine, so it takes one --from"));
    if (!sources.empty()) return must(System::recorded(sources.front()));
    return System::live(
        {arguments.duration(timeout_option).value_or(Options().timeout), arguments.has(no_wake_option)});
  };
  static const System& system = *new System(open());
  return system;
}

std::size_t LoadedMachines::gpu_count() const {
  std::size_t count = 0;
  for (const Machine& machine : machines) count += machine.gpus.size();
  return count;
}

int LoadedMachines::listing_status() const {
  if (unreadable) return Exit::bad_usage;
  if (gpu_count() == 0) {
    if (std::ranges::any_of(machines, &Machine::has_dead_driver)) return Exit::cannot_ask;
    warn("no GPU matches");
    return Exit::no;
  }
  if (!machines.front().recording.empty() || std::ranges::any_of(machines.front().gpus, is_present)) return Exit::done;
  warn("run 'gpuscope doctor' to find the cause");
  return Exit::cannot_ask;
}

LoadedMachines load_recordings(std::span<const std::string> sources, const Request& request) {
  auto [machines, errors] = read_fleet(sources, request);
  for (const Error& error : errors) warn(error.message);
  if (machines.empty()) quit(Exit::bad_usage);
  std::error_code ignored;
  const bool fleet =
      machines.size() + errors.size() > 1 || std::filesystem::is_directory(os::path_of(sources.front()), ignored);
  return {std::move(machines), fleet, !errors.empty()};
}

LoadedMachines load_machines(const Arguments& arguments, Request request, Scope scope) {
  request.selection = selection_of(arguments, scope);
  static_cast<void>(format_of(arguments));  // Bad usage is refused before the driver is asked.
  static_cast<void>(arguments.duration(timeout_option));
  LoadedMachines loaded;
  if (const auto sources = arguments.values(from_option); sources.empty()) {
    loaded.machines.push_back(must(system_of(arguments).read(request)));
  } else {
    loaded = load_recordings(sources, request);
  }
  for (const Machine& machine : loaded.machines) {
    for (const auto& warning : machine.warnings)
      warn(loaded.fleet ? formatted("{}: {}", machine.host, warning) : warning);
  }
  return loaded;
}

}  // namespace gpuscope::cli
