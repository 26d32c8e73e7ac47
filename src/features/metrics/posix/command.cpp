#include <gpuscope/fleet.hpp>

#include "base/text.hpp"
#include "cli/print_machines.hpp"
#include "features/metrics/posix/service.hpp"
#include "features/metrics/posix/snapshot_request.hpp"
#include "os/environment.hpp"
#include "sources/remote/address.hpp"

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
constexpr Option processes_option{
    "--processes", "", "add each process's memory and utilization, which names users and programs on the whole port"};
constexpr Option full_commands_option{"--full-commands", "", "keep the processes' arguments, which may hold secrets"};
constexpr Option no_redact_option{"--no-redact", "",
                                  "also name users, programs, paths and serial numbers, on the whole port"};
constexpr Option job_mapping_option{"--hpc-job-mapping-dir", "FOLDER",
                                    "where Slurm's prolog notes each GPU's jobs, as for dcgm-exporter"};
constexpr Option node_labels_option{"--node-labels", "FILE",
                                    "keep this node's health in a file of labels for Node Feature Discovery"};
constexpr Option probe_cuda_option{
    "--probe-cuda", "DURATION",
    "how often to start CUDA in a child, to find the faults that NVML cannot (default 5m; 0 is never)"};
constexpr Option serve_expect_option{"--expect-gpus", "N", "it is an error unless exactly this many GPUs answer"};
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
  return arguments.has(option) ? ids_of(columns_in(arguments.values(option))) : std::vector<FieldId>();
}

MetricsOptions metrics_options_of(const Arguments& arguments) {
  FieldSet fields(default_metric_fields());
  fields.add(named_fields(arguments, with_option));
  for (const FieldId id : named_fields(arguments, without_option)) fields.remove(id);
  if (fields.contains(field("timestamp"))) fail(bad_input("--with: timestamp would make a new series of every sample"));
  MetricsOptions options{.namings = namings_of(arguments),
                         .fields = fields.ids(),
                         .processes = arguments.has(processes_option),
                         .full_commands = arguments.has(full_commands_option),
                         .serials = arguments.has(no_redact_option),
                         .host = arguments.value(host_option)};
  if (arguments.has(with_option) && !contains(options.namings, Naming::gpuscope)) {
    fail(bad_input("--with adds metrics under gpuscope's own names, so it needs --names gpuscope too"));
  }
  return options;
}

Privacy privacy_of(const Arguments& arguments, const MetricsOptions& metrics) {
  const Commands commands = metrics.full_commands ? Commands::with_arguments : Commands::program_only;
  if (arguments.has(no_redact_option)) return Privacy::unredacted(commands);
  return Privacy::redacted(metrics.processes, FieldSet(metrics.fields), commands);
}

std::optional<std::chrono::nanoseconds> cuda_probe_interval_of(const Arguments& arguments, bool is_live) {
  using namespace std::chrono_literals;
  const std::chrono::nanoseconds interval = arguments.duration(probe_cuda_option).value_or(is_live ? 5min : 0min);
  if (interval == 0s) return std::nullopt;
  if (interval < 10s) fail(bad_input("--probe-cuda must be at least 10s, or 0 for never"));
  if (!is_live) fail(bad_input("--probe-cuda tests the live machine, so it takes no --from"));
  return interval;
}

std::vector<serve::Host> hosts_of(const Arguments& arguments) {
  if (!names_hosts(arguments)) return {{.system = system_of(arguments)}};
  std::vector<serve::Host> hosts;
  std::map<std::string, int> uses_of_name;
  for (const std::string& source : arguments.values(from_option)) {
    for (const auto& [name, system] : must(fleet_hosts({&source, 1}, options_of(arguments)))) {
      // The name is a label, by which the series of two hosts must differ.
      const int uses = ++uses_of_name[name];
      hosts.push_back({.source = uses == 1 ? name : formatted("{} ({})", name, uses),
                       .system = system,
                       .is_remote = remote::is_address(source)});
    }
  }
  if (hosts.empty()) fail(bad_input("--from names no machine"));
  return hosts;
}

serve::Schedule schedule_of(const Arguments& arguments, const MetricsOptions& metrics) {
  using namespace std::chrono_literals;
  serve::Schedule schedule{
      .hosts = hosts_of(arguments),
      .request = metrics_request(metrics),
      .interval = arguments.duration(interval_option).value_or(5s),
      .expected = {arguments.integer(serve_expect_option, 0, most_gpus)},
      .was_given_every_gpu = arguments.has(node_labels_option) && os::environment("NVIDIA_VISIBLE_DEVICES") == "all",
      .once = arguments.has(once_option)};
  if (schedule.interval < 100ms) fail(bad_input("--interval must be at least 100ms"));
  schedule.cuda_probe_interval = cuda_probe_interval_of(arguments, schedule.is_live());
  if (schedule.expected.gpus && arguments.has(gpu_option)) {
    fail(bad_input("--expect-gpus counts the whole machine, so it takes no --gpu"));
  }
  schedule.request = serve::with_snapshot_inputs(std::move(schedule.request));
  schedule.request.selection = selection_of(arguments);
  schedule.request.max_age = max_age_for(schedule.interval);
  for (const FieldId id : named_fields(arguments, without_option)) std::erase(schedule.request.fields, id);
  return schedule;
}

// A broken driver still replaces the file, or its old readings would be served forever.
int write_once(const Arguments& arguments, const serve::Schedule& schedule, serve::Site& site) {
  serve::sample_once(schedule, site);
  const auto hosts = site.observations();
  const std::optional<Error>& first_error = hosts.front()->error;
  const bool is_alone = hosts.front()->source.empty();
  if (is_alone && first_error && first_error->kind == ErrorKind::bad_input) fail(failure(*first_error));
  write_output(arguments, site.metrics_with_timestamp());
  if (is_alone && first_error) fail(failure(*first_error));

  LoadedMachines loaded;
  for (const Observation* host : hosts) {
    for (const auto& warning : host->machine.warnings) warn(warning);
    if (host->error) warn(formatted("{}: {}", host->source, host->error->message));
    if (!host->error) loaded.machines.push_back(host->machine);
  }
  return loaded.machines.size() < hosts.size() ? Exit::cannot_ask : loaded.listing_status();
}

int run_serve(const Arguments& arguments) {
  if (arguments.has(output_option) && !arguments.has(once_option)) fail(bad_input("--output needs --once"));
  if (const auto folder = arguments.value(job_mapping_option)) setenv("GPUSCOPE_JOB_MAPPING_DIR", folder->c_str(), 1);
  // With MPS running, cuInit would ask it for a server, and wait for other users' jobs to end.
  setenv("CUDA_MPS_PIPE_DIRECTORY", "/nonexistent", 1);
  MetricsOptions metrics = metrics_options_of(arguments);
  const Privacy privacy = privacy_of(arguments, metrics);
  metrics.users = privacy.names_people();
  const serve::Schedule schedule = schedule_of(arguments, metrics);
  if (arguments.has(node_labels_option) && (schedule.once || !schedule.is_live())) {
    fail(bad_input("--node-labels follows the live machine; for one file, use 'gpuscope export k8s-labels'"));
  }

  serve::Site site(schedule, metrics, privacy);
  if (schedule.once) return write_once(arguments, schedule, site);
  const serve::ServiceOptions service{.address = arguments.value(listen_option).value_or("127.0.0.1:9400"),
                                      .labels_file = arguments.value(node_labels_option)};
  must(serve::run_service(service, schedule, site));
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
                                    job_mapping_option,
                                    node_labels_option,
                                    probe_cuda_option,
                                    serve_expect_option,
                                    once_option,
                                    output_option.with_help("with --once: replace this file, whole or not at all")};

constexpr Example serve_examples[] = {
    {"--no-redact --from ssh://node1 --from ssh://node2", "a page of a lab's machines, with who holds each GPU"},
    {"--listen :9400 --names dcgm", "in place of dcgm-exporter"},
    {"--once -o /var/lib/prometheus/node-exporter/gpu.prom", "for node_exporter's textfile collector"},
};

}  // namespace

extern const Command serve_command{
    .name = "serve",
    .summary = "metrics for Prometheus, and a live page for people",
    .description =
        "Serves a page at /, and /metrics, /healthz, /livez and /snapshot. It samples on its own schedule, so a scrape "
        "never "
        "waits for the driver, and it outlasts a driver that is missing, hangs or is reloaded. SIGUSR1 makes it let go "
        "of the driver, and SIGHUP makes it take the driver again. The port names the host, GPUs, jobs and pods, and "
        "no user or program.",
    .options = {serve_options, only(gpu_option), only(ignore_finding_option), source_options},
    .examples = serve_examples,
    .run = run_serve};

}  // namespace gpuscope::cli
