#include <filesystem>
#include <gpuscope/diagnosis.hpp>

#include "base/text.hpp"
#include "cli/host_file.hpp"
#include "cli/load_machines.hpp"
#include "health/diagnosis.hpp"
#include "model/installation.hpp"
#include "os/file_kind.hpp"
#include "os/files.hpp"
#include "os/paths.hpp"
#include "os/terminal.hpp"
#include "sources/recorded/input.hpp"
#include "sources/recorded/snapshot_redaction.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option redact_option{"--redact", "",
                               "keep no name of the host, a user, job or program, no path, serial number or UUID"};
constexpr Option full_commands_option{"--full-commands", "", "keep the processes' arguments, which may hold secrets"};

// The installation holds paths and other cards of the host, so it is kept only where it explains something.
bool installation_matters(Machine machine) {
  if (machine.installation->log) return true;  // Even an empty log says that there was no Xid.
  const auto with = diagnose(machine).findings;
  machine.installation = nullptr;
  return !std::ranges::equal(with, diagnose(machine).findings, {}, &Finding::message, &Finding::message);
}

bool is_file(const std::string& path) { return path != "-" && os::is_file(path); }

std::string path_for(const Arguments& arguments, const Machine& machine) {
  return file_for_host(arguments.value(output_option).value_or("-"),
                       arguments.has(redact_option) ? redacted_host_of(machine) : machine.host);
}

bool records_dead_machine(const std::string& path) {
  const auto text = os::read_file(path, largest_recording);
  const auto machines = parse_snapshots(text.value_or(""), {field("index")}, {});
  return machines && std::ranges::any_of(*machines, [](const Machine& machine) { return machine.gpus.empty(); });
}

// It may be the last record of these GPUs at work. Whoever reads the folder skips a name that starts with a dot.
void keep_last_good(const std::string& path) {
  if (!is_file(path) || records_dead_machine(path)) return;
  const auto file = os::path_of(path);
  const auto copy = file.parent_path() / os::path_of(formatted(".{}.last-good", os::utf8_of(file.filename())));
  std::error_code error;
  std::filesystem::remove(copy, error);  // A link in its place must not be followed.
  std::filesystem::copy_file(file, copy, error);
  if (error)
    fail(bad_input("cannot keep {} as {}: {}", in_quotes(path), in_quotes(os::utf8_of(copy)), error.message()));
  warn(formatted("the earlier snapshot is kept as {}", printable(os::utf8_of(copy))));
}

Machine record_this_machine(const Arguments& arguments) {
  Request request = Request::everything();
  request.selection = selection_of(arguments);
  Machine machine = must(examine(request, system_of(arguments).options()));
  const Installation& installation = *machine.installation;
  if (machine.gpus.empty()) {
    const std::string cause = diagnose(machine).findings.at(0).message;
    // A machine that never had a GPU needs no file. One whose cards have all gone must not keep its old one.
    const bool has_no_card = installation.cards.empty() && !installation.module;
    if (has_no_card && !is_file(path_for(arguments, machine))) fail(failure(ErrorKind::no_gpu, cause));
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

LoadedMachines load_for_snapshot(const Arguments& arguments) {
  if (!arguments.has(from_option)) return {{record_this_machine(arguments)}};
  if (!names_hosts(arguments)) return load_machines(arguments, Request::everything());
  // Unlike load_machines, this goes on when the only host does not answer.
  Request request = Request::everything();
  request.selection = selection_of(arguments);
  LoadedMachines loaded = load_recordings(arguments.values(from_option), request, options_of(arguments));
  for (const Machine& machine : loaded.machines) {
    const auto warnings = machine.is_unreachable() ? std::vector{machine.error.message} : machine.warnings;
    for (const auto& warning : warnings) warn(formatted("{}: {}", printable(machine.host), warning));
  }
  return loaded;
}

bool is_dead(const Machine* machine) { return machine->status != Machine::Status::read; }

int run_snapshot(const Arguments& arguments) {
  const LoadedMachines loaded = load_for_snapshot(arguments);
  const bool broken =
      loaded.gpu_count() == 0 && (loaded.has(Machine::Status::dead_driver) || loaded.has(Machine::Status::log_only));
  if (loaded.gpu_count() == 0 && !broken && !loaded.any_unreachable()) return loaded.listing_status();
  std::map<std::string, std::vector<const Machine*>> files;
  for (const Machine& machine : loaded.machines) {
    // The file of a host that does not answer must say so, or its last snapshot would go on speaking for it.
    const std::string path = path_for(arguments, machine);
    if (!machine.is_unreachable() || is_file(path)) files[path].push_back(&machine);
  }
  for (const auto& [path, machines] : files) {
    if (loaded.unreadable && path == arguments.value(output_option) && is_file(path)) {
      warn(formatted("{} is left as it is, since not every source could be read", in_quotes(path)));
      continue;
    }
    if (std::ranges::any_of(machines, is_dead)) keep_last_good(path);
    const SnapshotOptions options{.redact = arguments.has(redact_option),
                                  .full_commands = arguments.has(full_commands_option),
                                  .one_line = machines.size() > 1 || (path == "-" && !os::terminal_width(stdout))};
    std::string text;
    for (const Machine* machine : machines) text += to_snapshot(*machine, options);
    if (path == "-") {
      print(text);
    } else {
      must(os::replace_file(path, text));
    }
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
