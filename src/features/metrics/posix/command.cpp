#include "base/text.hpp"
#include "cli/print_machines.hpp"
#include "features/metrics/posix/service.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option listen_option{"--listen", "HOST:PORT",
                               "where to listen (default 127.0.0.1:9400; :9400 is every IPv4 address)"};
constexpr Option names_option{
    "--names", "SET",
    "gpuscope (the default), dcgm for dcgm-exporter 4.8's metrics, or dcgm-4.9; repeat it for several",
    Option::Takes::many};
constexpr Option host_option{"--host", "NAME",
                             "the host in dcgm-exporter's labels, for a container whose own name is not its node's"};
constexpr Option with_option{"--with", "FIELD,...", "also make metrics of these fields", Option::Takes::many};
constexpr Option without_option{"--without", "FIELD,...", "do not read these fields", Option::Takes::many};
constexpr Option processes_option{"--processes", "",
                                  "add each process's memory and load, with its pid, user and program"};
constexpr Option full_commands_option{"--full-commands", "", "keep the processes' arguments, which may hold secrets"};
constexpr Option no_redact_option{"--no-redact", "",
                                  "show the host, users, programs, serial numbers and UUIDs in /snapshot"};
constexpr Option once_option{"--once", "", "print the metrics and end"};

std::vector<Naming> namings_of(const Arguments& arguments) {
  std::vector<Naming> namings;
  for (const auto& list : arguments.values(names_option)) {
    for (const auto name : split(list, ',')) {
      namings.push_back(static_cast<Naming>(choose("--names", name, naming_names)));
    }
  }
  return namings.empty() ? std::vector{Naming::gpuscope} : namings;
}

std::vector<FieldId> named_fields(const Arguments& arguments, const Option& option) {
  return arguments.has(option) ? ids_of(parse_columns(arguments.values(option))) : std::vector<FieldId>();
}

MetricsOptions metrics_options_of(const Arguments& arguments) {
  FieldSet fields(default_metric_fields());
  fields.add(named_fields(arguments, with_option));
  for (const FieldId id : named_fields(arguments, without_option)) fields.remove(id);
  if (fields.contains(field("timestamp"))) fail(bad_input("--with: timestamp would make a new series of every sample"));
  MetricsOptions options{namings_of(arguments), fields.ids(), arguments.has(processes_option),
                         arguments.has(full_commands_option), arguments.value(host_option)};
  if (arguments.has(with_option) && std::ranges::count(options.namings, Naming::gpuscope) == 0) {
    fail(bad_input("--with adds metrics under gpuscope's own names, so it needs --names gpuscope too"));
  }
  return options;
}

// A broken driver still replaces the file, or its old readings would be served for ever.
int write_once(const Arguments& arguments, const serve::Schedule& schedule, serve::Site& site) {
  const auto machine = schedule.system.read(schedule.request);
  if (!machine && machine.error().kind == ErrorKind::bad_input) fail(failure(machine.error()));
  site.take(machine ? serve::Report(*machine) : machine.error());
  write_output(arguments, site.metrics_with_timestamp());
  const LoadedMachines loaded{{must(machine)}};
  for (const auto& warning : machine->warnings) warn(warning);
  return loaded.listing_status();
}

int run_serve(const Arguments& arguments) {
  using namespace std::chrono_literals;
  if (arguments.has(output_option) && !arguments.has(once_option)) fail(bad_input("--output needs --once"));
  const MetricsOptions metrics = metrics_options_of(arguments);
  serve::Schedule schedule{system_of(arguments), metrics_request(metrics),
                           arguments.duration(interval_option).value_or(5s)};
  if (schedule.interval < 100ms) fail(bad_input("--interval must be at least 100ms"));
  schedule.request.selection = selection_of(arguments);
  for (const FieldId id : named_fields(arguments, without_option)) std::erase(schedule.request.fields, id);

  serve::Site site(
      metrics, {.redact = !arguments.has(no_redact_option), .full_commands = metrics.full_commands, .one_line = true});
  if (arguments.has(once_option)) return write_once(arguments, schedule, site);
  must(serve::run_service(arguments.value(listen_option).value_or("127.0.0.1:9400"), schedule, site, warn));
  return Exit::done;
}

constexpr Option serve_options[] = {listen_option,
                                    interval_option.with_help("time between samples (default 5s)"),
                                    names_option,
                                    host_option,
                                    with_option,
                                    without_option,
                                    processes_option,
                                    full_commands_option,
                                    no_redact_option,
                                    once_option,
                                    output_option.with_help("with --once: replace this file, whole or not at all")};

constexpr Example serve_examples[] = {
    {"--listen :9400 --names dcgm", "in place of dcgm-exporter"},
    {"--once -o /var/lib/prometheus/node-exporter/gpu.prom", "for node_exporter's textfile collector"},
};

}  // namespace

extern const Command serve_command{
    .name = "serve",
    .summary = "metrics for Prometheus",
    .description =
        "Serves /metrics, /healthz and /snapshot. It samples on its own schedule, so a scrape never waits for the "
        "driver, and it outlasts a driver that is missing, hangs or is reloaded. SIGUSR1 makes it let go of the "
        "driver, "
        "and SIGHUP makes it start afresh.",
    .options = {serve_options, only(gpu_option), only(ignore_finding_option), source_options},
    .examples = serve_examples,
    .run = run_serve};

}  // namespace gpuscope::cli
