#include "base/text.hpp"
#include "cli/load_machines.hpp"
#include "features/metrics/posix/service.hpp"

namespace gpuscope::cli {
namespace {

std::vector<Naming> namings_of(const Arguments& arguments) {
  std::vector<Naming> namings;
  for (const auto& list : arguments.values("--names")) {
    for (const auto name : split(list, ',')) {
      const Arguments one{.options = {{"--names", {std::string(name)}}}};
      namings.push_back(static_cast<Naming>(*one.choice("--names", naming_names)));
    }
  }
  return namings.empty() ? std::vector{Naming::gpuscope} : namings;
}

std::vector<FieldId> named_fields(const Arguments& arguments, std::string_view option) {
  return arguments.has(option) ? ids_of(parse_columns(arguments.values(option))) : std::vector<FieldId>();
}

MetricsOptions metrics_options_of(const Arguments& arguments) {
  FieldSet fields(default_metric_fields());
  fields.add(named_fields(arguments, "--with"));
  for (const FieldId id : named_fields(arguments, "--without")) fields.remove(id);
  if (fields.contains(field("timestamp"))) fail(bad_input("--with: timestamp would make a new series of every sample"));
  MetricsOptions options{namings_of(arguments), fields.ids(), arguments.has("--processes"),
                         arguments.has("--full-commands"), arguments.value("--host")};
  if (arguments.has("--with") && std::ranges::count(options.namings, Naming::gpuscope) == 0) {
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
  const Sight sight{{must(machine)}};
  for (const auto& warning : machine->warnings) warn(warning);
  return sight.listing_status();
}

int run_serve(const Arguments& arguments) {
  using namespace std::chrono_literals;
  if (arguments.has("--output") && !arguments.has("--once")) fail(bad_input("--output needs --once"));
  const MetricsOptions metrics = metrics_options_of(arguments);
  serve::Schedule schedule{system_of(arguments), metrics_request(metrics),
                           arguments.duration("--interval").value_or(5s)};
  if (schedule.interval < 100ms) fail(bad_input("--interval must be at least 100ms"));
  schedule.request.selection = selection_of(arguments);
  for (const FieldId id : named_fields(arguments, "--without")) std::erase(schedule.request.fields, id);

  serve::Site site(metrics,
                   {.redact = !arguments.has("--no-redact"), .full_commands = metrics.full_commands, .one_line = true});
  if (arguments.has("--once")) return write_once(arguments, schedule, site);
  must(serve::run_service(arguments.value("--listen").value_or("127.0.0.1:9400"), schedule, site, warn));
  return Exit::done;
}

constexpr Option serve_options[] = {
    {"--listen", "HOST:PORT", "where to listen (default 127.0.0.1:9400; :9400 is every IPv4 address)"},
    {"--interval", "DURATION", "time between samples (default 5s)"},
    {"--names", "SET",
     "gpuscope (the default), dcgm for dcgm-exporter 4.8's metrics, or dcgm-4.9; repeat it for several",
     Option::Takes::many},
    {"--host", "NAME", "the host in dcgm-exporter's labels, for a container whose own name is not its node's"},
    {"--with", "FIELD,...", "also make metrics of these fields", Option::Takes::many},
    {"--without", "FIELD,...", "do not read these fields", Option::Takes::many},
    {"--processes", "", "add each process's memory and load, with its pid, user and program"},
    {"--full-commands", "", "keep the processes' arguments, which may hold secrets"},
    {"--no-redact", "", "show the host, users, programs, serial numbers and UUIDs in /snapshot"},
    {"--once", "", "print the metrics and end"},
    {"-o,--output", "FILE", "with --once: replace this file, whole or not at all"},
};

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
    .options = {serve_options, std::span(selection_options).first(1), source_options},
    .examples = serve_examples,
    .run = run_serve};

}  // namespace gpuscope::cli
