#include "base/text.hpp"
#include "cli/print_machines.hpp"
#include "features/export/node_labels.hpp"
#include "features/export/slurm_gres.hpp"
#include "health/verdict.hpp"
#include "os/file_kind.hpp"
#include "os/files.hpp"
#include "os/host.hpp"
#include "sources/nvidia/examination.hpp"
#include "system/monitor.hpp"

namespace gpuscope::cli {
namespace {

constexpr Option node_name_option{
    "--node-name", "", "start each line with NodeName=HOST, for a file that nodes share; a fleet always gets it"};
constexpr Option mig_strategy_option{"--mig-strategy", "STRATEGY",
                                     "none (the default), single or mixed, as NVIDIA's device plugin is set"};
constexpr Option expire_option{"--expire", "DURATION",
                               "have the labels removed after this long, unless the file is written again"};

int write_export(const Arguments& arguments, const LoadedMachines& loaded, const std::string& lines) {
  const std::string origin = provenance(loaded.machines);
  write_output(arguments, origin.empty() ? lines : formatted("# {}\n{}", origin, lines));
  return Exit::done;
}

/// Empty unless --output names a file that is there.
std::string old_output(const Arguments& arguments) {
  const std::string path = arguments.value(output_option).value_or("-");
  if (path == "-" || !os::is_file(path)) return "";
  return os::read_attribute(path).value_or("");
}

int run_slurm_gres(const Arguments& arguments) {
  const LoadedMachines loaded = load_machines(arguments, gres_request());
  if (loaded.unreadable) return Exit::bad_usage;
  const bool recorded = arguments.has(from_option);
  const auto sockets = recorded ? std::vector<kernel::CpuSocket>() : kernel::cpu_sockets();
  const bool is_shared = loaded.fleet || arguments.has(node_name_option);
  const auto ignored = selection_of(arguments).ignored_findings;
  std::string lines;
  for (const Machine& machine : loaded.machines) {
    lines += must(gres_lines(machine, sockets, is_shared ? NodeName::on_each_line : NodeName::left_out));
    must(require_all_gpus(machine, ignored));
  }
  if (!contains(ignored, "gpu-missing")) must(require_no_fewer_gpus(old_output(arguments), lines));
  if (sockets.empty()) {
    warn(formatted("Cores is left out: {} does not tell of CPU sockets", recorded ? "a recording" : "sysfs"));
  }
  return write_export(arguments, loaded, lines);
}

// A driver that is dead, crashes or hangs must replace the file too, or the node would keep its healthy label.
LoadedMachines load_node(const Arguments& arguments) {
  Request request = node_labels_request();
  if (arguments.has(from_option)) return load_machines(arguments, request);
  request.selection = selection_of(arguments);
  const auto read = only_machine(Monitor::isolated(system_of(arguments), request, {}).sample());
  if (read) return {{*read}};
  warn(read.error().message);
  Machine machine = machine_without_driver(read.error());
  health::assess(machine, request.selection.ignored_findings);
  return {{std::move(machine)}};
}

int run_k8s_labels(const Arguments& arguments) {
  NodeLabelOptions options{
      .mig = static_cast<MigStrategy>(arguments.choice(mig_strategy_option, mig_strategy_names).value_or(0)),
      .now = std::chrono::system_clock::now(),
      .lifetime = arguments.duration(expire_option)};
  const LoadedMachines loaded = load_node(arguments);
  if (loaded.fleet) fail(bad_input("labels tell of one node, so --from must name one machine"));
  if (!arguments.has(from_option)) {
    options.machine_type = os::read_attribute(os::sysroot() + "/sys/class/dmi/id/product_name").value_or("");
  }
  const Machine& machine = loaded.machines.front();
  const NodeLabels labels = must(node_labels(machine, options));
  for (const auto& warning : labels.warnings) warn(warning);
  write_export(arguments, loaded, labels.file);
  if (std::ranges::none_of(machine.gpus, &Gpu::answers)) fail(failure(ErrorKind::no_gpu, "no GPU answers"));
  return Exit::done;
}

constexpr Option export_options[] = {output_option};

constexpr Option gres_options[] = {
    node_name_option,
    ignore_finding_option.with_help(
        "gpu-missing or gpus-withheld: describe the GPUs that are there, though there should be more")};

constexpr Example gres_examples[] = {
    {"-o /etc/slurm/gres.conf", "for this node"},
    {"--from snapshots/", "for a whole cluster"},
};

constexpr Option k8s_options[] = {mig_strategy_option, expire_option};

constexpr Example k8s_examples[] = {
    {"-o /etc/kubernetes/node-feature-discovery/features.d/gpuscope", "label this node"},
};

}  // namespace

extern const Command slurm_gres_command{
    .name = "export slurm-gres",
    .summary = "this machine as lines of Slurm's gres.conf",
    .description =
        "Writes a line for each GPU or MIG instance, with its type, device files, nearest cores and NVLinks. If a GPU "
        "is missing or does not answer, or a host cannot be reached, it writes nothing.",
    .options = {export_options, gres_options, source_options},
    .examples = gres_examples,
    .run = run_slurm_gres};

extern const Command k8s_labels_command{
    .name = "export k8s-labels",
    .summary = "this machine as Kubernetes node labels",
    .description =
        "Writes a file for Node Feature Discovery, with the label names of NVIDIA's gpu-feature-discovery. Only GPUs "
        "that answer are counted. nvidia.com/gpuscope.health is the health of the worst GPU.",
    .options = {export_options, k8s_options, only(ignore_finding_option), source_options},
    .examples = k8s_examples,
    .run = run_k8s_labels};

}  // namespace gpuscope::cli
