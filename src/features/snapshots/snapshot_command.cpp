#include <filesystem>
#include <gpuscope/diagnosis.hpp>

#include "base/text.hpp"
#include "cli/load_machines.hpp"
#include "model/installation.hpp"
#include "model/redact.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option redact_option{"--redact", "", "replace the host, users, programs, serial numbers and UUIDs"};
constexpr Option full_commands_option{"--full-commands", "", "keep the processes' arguments, which may hold secrets"};

std::string file_for(std::string pattern, const Machine& machine) {
  // A recording's host is someone else's text, and must not lead out of the folder.
  std::string host = printable(machine.host);
  std::ranges::replace_if(host, [](char c) { return c == '/' || c == '\\'; }, '_');
  if (host.starts_with('.')) host.insert(0, 1, '_');
  for (auto at = pattern.find("%h"); at != std::string::npos; at = pattern.find("%h", at + host.size()))
    pattern.replace(at, 2, host);
  return pattern;
}

// The installation holds paths and other cards of the host, so it is kept only where it explains something.
bool installation_matters(Machine machine) {
  const auto with = diagnose(machine).findings;
  machine.installation = nullptr;
  return !std::ranges::equal(with, diagnose(machine).findings, {}, &Finding::message, &Finding::message);
}

Machine record_this_machine(const Arguments& arguments) {
  Request request = Request::everything();
  request.selection = selection_of(arguments);
  Machine machine = must(examine(request, system_of(arguments).options()));
  const Installation& installation = *machine.installation;
  if (machine.gpus.empty()) {
    const std::string cause = diagnose(machine).findings.at(0).message;
    if (installation.cards.empty() && !installation.module) fail(failure(ErrorKind::no_gpu, cause));
    warn(cause + "; 'gpuscope doctor' has the fix");
    return machine;
  }
  if (!installation.cuda.works() && !installation.cuda.message.empty()) warn(installation.cuda.message);
  const bool matters = installation_matters(machine);
  machine = must(System::of(std::move(machine)).read(request));
  for (const auto& warning : machine.warnings) warn(warning);
  if (!matters) machine.installation = nullptr;
  return machine;
}

int run_snapshot(const Arguments& arguments) {
  const bool live = !arguments.has(from_option);
  LoadedMachines loaded =
      live ? LoadedMachines{{record_this_machine(arguments)}} : load_machines(arguments, Request::everything());
  const bool broken = loaded.gpu_count() == 0 && std::ranges::any_of(loaded.machines, &Machine::has_dead_driver);
  if (loaded.gpu_count() == 0 && !broken) return loaded.listing_status();
  const auto pattern = arguments.value(output_option).value_or("-");
  std::map<std::string, std::vector<const Machine*>> files;
  for (Machine& machine : loaded.machines) {
    if (machine.unreachable) continue;
    if (arguments.has(redact_option)) redact(machine);
    files[file_for(pattern, machine)].push_back(&machine);
  }
  for (const auto& [path, machines] : files) {
    if (std::error_code ignored;
        broken && std::filesystem::is_regular_file(os::path_of(path), ignored) && path != "-") {
      warn(formatted("{} is left as it is, since it may be the last record of these GPUs at work", in_quotes(path)));
      continue;
    }
    const bool one_line = machines.size() > 1 || (path == "-" && !os::terminal_width(stdout));
    std::string text;
    for (const Machine* machine : machines) {
      text += to_snapshot(*machine, {.full_commands = arguments.has(full_commands_option), .one_line = one_line});
    }
    path == "-" ? print(text) : must(os::replace_file(path, text));
  }
  return broken ? Exit::cannot_ask : loaded.listing_status();
}

constexpr Option snapshot_options[] = {
    output_option.with_help("replace this file, whole or not at all; %h is the host"), redact_option,
    full_commands_option, json_option.with_help("changes nothing: a snapshot is JSON")};

constexpr Example snapshot_examples[] = {
    {"--redact -o report.json", "a file to attach to a bug report"},
    {"-o %h.json", "one file for each host"},
};

}  // namespace

extern const Command snapshot_command{
    .name = "snapshot",
    .summary = "the whole machine as JSON",
    .description =
        "Writes all that is known of the machine, for --from, 'diff' and 'sim' to read elsewhere. Into a pipe it "
        "writes one line, so that the snapshots of many hosts can follow one another.",
    .options = {snapshot_options, selection_options, source_options},
    .examples = snapshot_examples,
    .run = run_snapshot};

}  // namespace gpuscope::cli
