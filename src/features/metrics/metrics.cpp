#include "features/metrics/metrics.hpp"

#include <cctype>

#include "base/text.hpp"
#include "features/bottleneck/public.hpp"
#include "features/metrics/dcgm_metrics.hpp"
#include "features/metrics/health_metrics.hpp"
#include "features/metrics/metric_values.hpp"
#include "features/metrics/network_metrics.hpp"
#include "features/metrics/owner_metrics.hpp"
#include "model/field_set.hpp"
#include "model/idle_timer.hpp"
#include "output/readings.hpp"
#include "sources/nvidia/nvml/device.hpp"

namespace gpuscope {
namespace {

constexpr FieldId default_fields[] = {
    field("memory.total"),
    field("memory.reserved"),
    field("memory.used"),
    field("memory.free"),
    field("utilization.gpu"),
    field("utilization.memory"),
    field("utilization.encoder"),
    field("utilization.decoder"),
    field("activity.graphics"),
    field("activity.sm"),
    field("activity.occupancy"),
    field("activity.tensor"),
    field("activity.dram"),
    field("temperature.gpu"),
    field("temperature.memory"),
    field("fan.speed"),
    field("power.draw"),
    field("energy"),
    field("enforced.power.limit"),
    field("clocks.sm"),
    field("clocks.mem"),
    field("clocks_event_reasons.sw_power_cap"),
    field("clocks_event_reasons.hw_slowdown"),
    field("clocks_event_reasons.hw_thermal_slowdown"),
    field("clocks_event_reasons.hw_power_brake_slowdown"),
    field("clocks_event_reasons.sw_thermal_slowdown"),
    field("clocks_event_reasons_counters.hw_thermal_slowdown"),
    field("clocks_event_reasons_counters.hw_power_brake_slowdown"),
    field("pcie.link.gen.current"),
    field("pcie.link.width.current"),
    field("pcie.tx"),
    field("pcie.rx"),
    field("pcie.replays"),
    field("nvlink.tx_total"),
    field("nvlink.rx_total"),
    field("ecc.errors.corrected.volatile.total"),
    field("ecc.errors.uncorrected.volatile.total"),
    field("remapped_rows.correctable"),
    field("remapped_rows.uncorrectable"),
    field("remapped_rows.pending"),
    field("remapped_rows.failure"),
};

struct InfoLabel {
  std::string_view name;
  FieldId id;
};
constexpr InfoLabel gpu_info[] = {{"name", field("name")},
                                  {"pci_bus_id", field("pci.bus_id")},
                                  {"compute_cap", field("compute_cap")},
                                  {"driver_version", field("driver_version")},
                                  {"vbios_version", field("vbios_version")},
                                  {"part_number", field("board_part_number")}};
constexpr InfoLabel serial_info{"serial", field("serial")};
constexpr InfoLabel instance_info[] = {{"mig_profile", field("mig.profile")},
                                       {"gpu_instance", field("mig.gpu_instance")},
                                       {"compute_instance", field("mig.compute_instance")}};

std::vector<InfoLabel> gpu_info_labels(const MetricsOptions& options) {
  std::vector<InfoLabel> labels(std::begin(gpu_info), std::end(gpu_info));
  if (options.serials) labels.push_back(serial_info);
  return labels;
}

/// What follows "gpuscope_" in the name of a field's metric.
std::string metric_name(FieldId id) {
  const Field& row = describe(id);
  std::string stem;
  for (const char c : row.name) {
    if (std::isupper(c) != 0 && std::islower(stem.back()) != 0) stem += '_';
    stem += c == '.' ? '_' : c;
  }
  stem = lower(stem);
  if (row.kind.type == Type::text || row.kind.type == Type::version) return stem + "_info";
  const bool is_counter = metric_kind(id) == Exposition::Kind::counter;
  // Prometheus keeps these words for counters and histograms.
  if (const auto at = stem.find("histogram"); at != std::string::npos) {
    stem.replace(at, sizeof "histogram" - 1, "banks");
  }
  if (is_counter && stem.ends_with("_total")) stem.resize(stem.rfind('_'));
  if (stem == "count" || stem.ends_with("_count")) stem.replace(stem.rfind("count"), std::string::npos, "number");
  return formatted("{}{}{}", stem, base_unit(row.kind.unit).suffix, is_counter ? "_total" : "");
}

void add_field(Exposition& page, std::string name, FieldId id, std::span<const LabelledGpu> subjects) {
  page.begin(std::move(name), metric_kind(id), describe(id).help);
  for (const LabelledGpu& subject : subjects) {
    if (!subject.gpu->answers()) continue;
    if (const auto value = in_base_unit(*subject.gpu, id)) {
      page.add(subject.labels, *value);
    } else if (subject.gpu->reading(id)) {
      page.add(subject.labels.with("value", plain_text(*subject.gpu, id)), 1);
    }
  }
}

void add_info(Exposition& page, std::span<const InfoLabel> facts, std::span<const LabelledGpu> subjects) {
  for (const LabelledGpu& subject : subjects) {
    Labels labels = subject.labels;
    for (const auto& [name, id] : facts) labels = labels.with(name, plain_text(*subject.gpu, id));
    page.add(labels, 1);
  }
}

void add_list_sizes(Exposition& page, std::span<const LabelledGpu> gpus) {
  page.begin("gpuscope_processes", Exposition::Kind::gauge, "Processes that use the GPU");
  for (const LabelledGpu& subject : gpus) {
    const Gpu& gpu = *subject.gpu;
    if (gpu.answers() && gpu.processes) page.add(subject.labels, static_cast<double>(gpu.processes->size()));
  }
  page.begin("gpuscope_nvlinks_active", Exposition::Kind::gauge, "NVLinks that are up");
  for (const LabelledGpu& subject : gpus) {
    const Gpu& gpu = *subject.gpu;
    if (!gpu.answers() || !gpu.links || gpu.links->empty()) continue;
    page.add(subject.labels, static_cast<double>(std::ranges::count(*gpu.links, true, &Link::active)));
  }
  page.begin("gpuscope_nvlinks_active_max", Exposition::Kind::gauge, "The most NVLinks that were up since serve began");
  for (const LabelledGpu& subject : gpus) {
    const auto most = subject.whole->most_nvlinks;
    if (most > 0) page.add(subject.labels, static_cast<double>(most));
  }
}

void add_own_names(Exposition& page, std::span<const Observation* const> hosts, std::span<const LabelledGpu> gpus,
                   const MetricsOptions& options) {
  page.begin("gpuscope_gpu_info", Exposition::Kind::gauge, "What the GPU is");
  add_info(page, gpu_info_labels(options), gpus);
  for (const FieldId id : options.fields) add_field(page, "gpuscope_" + metric_name(id), id, gpus);
  add_list_sizes(page, gpus);
  add_xid_counts(page, hosts, gpus);

  std::vector<LabelledGpu> instances;
  std::vector<LabelledGpu> units;
  for (const LabelledGpu& subject : gpus) {
    if (!subject.gpu->answers()) continue;
    if (subject.gpu->instances.empty()) units.push_back(subject);
    for (const Gpu& instance : subject.gpu->instances) {
      units.push_back(instances.emplace_back(*subject.host, *subject.whole, instance));
    }
  }
  // Instances have families of their own, so that a sum over GPUs counts nothing twice.
  page.begin("gpuscope_mig_info", Exposition::Kind::gauge, "What the MIG instance is");
  add_info(page, instance_info, instances);
  for (const FieldId id : options.fields) {
    if (!contains(nvml::instance_fields, id)) continue;
    add_field(page, "gpuscope_mig_" + metric_name(id), id, instances);
  }

  add_owners(page, units, options.users);
  add_idle_times(page, gpus);
  add_stalled_times(page, units);
  add_free_gpus(page, units);
  add_reservations(page, units);
  add_queues(page, hosts);
  add_network(page, hosts);
}

void add_processes(Exposition& page, std::span<const LabelledGpu> gpus, bool full_commands) {
  const auto number_text = [](std::optional<std::int64_t> number) { return number ? std::to_string(*number) : ""; };
  const auto add_each = [&](Reading<std::int64_t> Process::* member, double divisor) {
    for (const LabelledGpu& subject : gpus) {
      if (!subject.gpu->answers() || !subject.gpu->processes) continue;
      for (const Process& process : *subject.gpu->processes) {
        if (!(process.*member)) continue;
        page.add(subject.labels.with("gpu_instance", number_text(process.gpu_instance))
                     .with("compute_instance", number_text(process.compute_instance))
                     .with("pid", std::to_string(process.pid))
                     .with("user", process.user)
                     .with("program", process.program)
                     .with("command", full_commands ? process.command : ""),
                 static_cast<double>(*(process.*member)) / divisor);
      }
    }
  };
  page.begin("gpuscope_process_memory_used_bytes", Exposition::Kind::gauge, "GPU memory that the process holds");
  add_each(&Process::memory, 1);
  page.begin("gpuscope_process_utilization_ratio", Exposition::Kind::gauge, "Share of time in which its kernels ran");
  add_each(&Process::load, 100);
}

}  // namespace

std::span<const FieldId> default_metric_fields() { return default_fields; }

Request metrics_request(const MetricsOptions& options) {
  FieldSet fields{field("index"), field("state"), field("uuid"), field("health"), field("health.findings")};
  fields.add(IdleTimer::fields);
  for (const InfoLabel& label : gpu_info_labels(options)) fields.add(label.id);
  for (const InfoLabel& label : instance_info) fields.add(label.id);
  for (const Naming naming : options.namings) fields.add(naming == Naming::gpuscope ? options.fields : dcgm_fields());
  // Once GPM is sampled, the verdict needs all of its counters.
  fields.add(bottleneck::LimitWatch::fields(/*with_gpm=*/fields.contains(field("activity.sm"))));
  return {fields.ids(),
          {.instances = true,
           .processes = true,
           .process_load = options.processes,
           .links = true,
           .owners = true,
           .reservations = true}};
}

std::string metrics_text(std::span<const Observation* const> hosts, const MetricsOptions& options) {
  std::vector<LabelledGpu> gpus;
  for (const Observation* host : hosts) {
    for (const WatchedGpu& watched : host->gpus) gpus.emplace_back(*host, watched, watched.gpu);
  }
  Exposition page;
  add_health(page, hosts, gpus);
  for (const Naming naming : options.namings) {
    if (naming == Naming::gpuscope) {
      add_own_names(page, hosts, gpus, options);
    } else {
      add_dcgm_names(page, gpus, options.host, naming);
    }
  }
  if (options.processes) add_processes(page, gpus, options.full_commands);
  return page.text();
}

}  // namespace gpuscope
