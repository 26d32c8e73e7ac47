#include "features/metrics/dcgm_metrics.hpp"

#include <cmath>

#include "base/text.hpp"
#include "features/metrics/metric_values.hpp"
#include "features/metrics/owner_metrics.hpp"
#include "health/xid_table.hpp"
#include "model/dcgm_names.hpp"
#include "output/readings.hpp"

namespace gpuscope {
namespace {

using dcgm::OldUnit;

// dcgm-exporter's own words for the common ones, which queries may match.
constexpr std::pair<std::int64_t, std::string_view> xid_meanings[] = {
    {0, "No Error"},
    {13, "Graphics Engine Exception"},
    {31, "GPU memory page fault"},
    {43, "GPU stopped processing"},
    {45, "Preemptive cleanup, due to previous errors"},
    {48, "Double Bit ECC Error"},
    {63, "ECC page retirement or row remapping recording event"},
    {64, "ECC page retirement or row remapper recording failure"},
    {74, "NVLINK Error"},
    {79, "GPU has fallen off the bus"},
    {92, "High single-bit ECC error rate"},
    {94, "Contained ECC error"},
    {95, "Uncontained ECC error"},
    {119, "GSP RPC Timeout"},
    {120, "GSP Error"},
};

/// dcgm-exporter has a row for each GPU, but under MIG one for each GPU instance in its place.
struct DcgmEntity {
  const WatchedGpu* whole;
  const Gpu* part;
  Labels labels;

  [[nodiscard]] const Gpu& source_of(const dcgm::Row& row) const { return is_per_instance(row) ? *part : whole->gpu; }
};

/// The GPU, or the first compute instance of each GPU instance, since the others share its memory.
std::vector<const Gpu*> parts_of(const Gpu& gpu) {
  if (gpu.instances.empty()) return {&gpu};
  std::vector<const Gpu*> parts;
  std::set<std::string> seen;
  for (const Gpu& instance : gpu.instances) {
    if (seen.insert(plain_text(instance, field("mig.gpu_instance"))).second) parts.push_back(&instance);
  }
  return parts;
}

/// As in dcgm-exporter, a series is repeated for each job or pod on it.
std::vector<Labels> labels_by_workload(const Labels& labels, const Gpu& whole, const Gpu& part) {
  std::vector<Labels> all;
  const auto add_owners_of = [&](const Gpu& gpu) {
    if (!gpu.owners) return;
    for (const Owner& owner : *gpu.owners) {
      // Outside Kubernetes dcgm-exporter names no container, and a process of no job adds no series.
      Workload workload = owner.workload;
      if (workload.pod.value_or("").empty()) workload.container = "";
      const Labels longer = with_workload(labels, workload);
      const bool is_new = longer.text() != labels.text() && !contains(all, longer.text(), &Labels::text);
      if (is_new) all.push_back(longer);
    }
  };
  if (whole.instances.empty()) add_owners_of(whole);
  for (const Gpu& instance : whole.instances) {
    if (instance.get<"mig.gpu_instance">() == part.get<"mig.gpu_instance">()) add_owners_of(instance);
  }
  return all.empty() ? std::vector{labels} : all;
}

std::vector<DcgmEntity> dcgm_entities(std::span<const LabelledGpu> gpus, const std::optional<std::string>& chosen_host,
                                      Naming naming) {
  const bool old = naming == Naming::dcgm;
  std::vector<DcgmEntity> entities;
  for (const LabelledGpu& subject : gpus) {
    const Gpu& gpu = *subject.gpu;
    const std::string host = chosen_host.value_or(subject.host->machine.host);
    const std::string index = plain_text(gpu, field("index"));
    const Labels device = host_labels(*subject.host)
                              .with("gpu", index)
                              .with("UUID", plain_text(gpu, field("uuid")))
                              .with("pci_bus_id", plain_text(gpu, field("pci.bus_id")))
                              .with("device", "nvidia" + index)
                              .with("modelName", plain_text(gpu, field("name")));
    for (const Gpu* part : parts_of(gpu)) {
      // 4.8.3 changed Hostname to hostname, and dashboards for 4.8 use either.
      const Labels labels = device.with("GPU_I_PROFILE", plain_text(*part, field("mig.profile")))
                                .with("GPU_I_ID", plain_text(*part, field("mig.gpu_instance")))
                                .with("Hostname", old ? host : "")
                                .with("hostname", host)
                                .with(old ? "DCGM_FI_DRIVER_VERSION" : "DCGM_FI_SYSTEM_DRIVER_VERSION",
                                      plain_text(gpu, field("driver_version")));
      for (Labels& one : labels_by_workload(labels, gpu, *part)) {
        entities.push_back({subject.whole, part, std::move(one)});
      }
    }
  }
  return entities;
}

std::string_view xid_meaning(std::int64_t code) {
  for (const auto& [known, meaning] : xid_meanings) {
    if (known == code) return meaning;
  }
  return health::find_xid_kind(code).meaning;
}

std::optional<double> in_old_unit(const Gpu& gpu, const dcgm::Row& row) {
  const auto value = sample_value(gpu, row.id);
  if (!value) return value;
  switch (row.old_unit) {
    case OldUnit::base: return in_base_unit(gpu, row.id);
    case OldUnit::mebibytes: return std::floor(*value / 0x1p20);
    case OldUnit::millijoules: return std::round(*value * 1000);
    default: return value;
  }
}

void add_last_xid(Exposition& page, std::span<const DcgmEntity> entities, bool old) {
  page.begin(old ? "DCGM_FI_DEV_XID_ERRORS" : "DCGM_FI_DEV_XID_ERROR", Exposition::Kind::gauge, "The last Xid error");
  for (const DcgmEntity& entity : entities) {
    if (!entity.whole->xids) continue;
    const std::int64_t code = entity.whole->xids->last_code;
    if (code == 0 && !entity.whole->gpu.answers()) continue;
    const Labels labels = entity.labels.with("err_code", std::to_string(code)).with("err_msg", xid_meaning(code));
    page.add(labels, static_cast<double>(code));
  }
}

// The old metric calls itself a counter, yet is a rate, in thousands of KiB a second.
void add_nvlink_rate(Exposition& page, std::span<const DcgmEntity> entities, bool old) {
  page.begin(old ? "DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL" : "DCGM_FI_DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND",
             old ? Exposition::Kind::counter : Exposition::Kind::gauge, "Rate of traffic over all NVLinks, both ways");
  for (const DcgmEntity& entity : entities) {
    if (const auto rate = entity.whole->nvlink_rate) page.add(entity.labels, std::floor(*rate / (old ? 1024e3 : 1)));
  }
}

}  // namespace

std::vector<FieldId> dcgm_fields() {
  std::vector<FieldId> ids{field("nvlink.tx_total"), field("nvlink.rx_total")};
  for (const dcgm::Row& row : dcgm::default_rows) ids.push_back(row.id);
  return ids;
}

void add_dcgm_names(Exposition& page, std::span<const LabelledGpu> gpus, const std::optional<std::string>& host,
                    Naming naming) {
  const bool old = naming == Naming::dcgm;
  const auto entities = dcgm_entities(gpus, host, naming);
  for (const dcgm::Row& row : dcgm::default_rows) {
    const std::string_view name = old ? row.old_name : row.new_name;
    if (name.empty()) continue;
    page.begin(formatted("DCGM_FI_{}", name), metric_kind(row.id), describe(row.id).help);
    for (const DcgmEntity& entity : entities) {
      const Gpu& source = entity.source_of(row);
      const auto value = old ? in_old_unit(source, row) : in_base_unit(source, row.id);
      if (value && entity.whole->gpu.answers()) page.add(entity.labels, *value);
    }
  }
  add_last_xid(page, entities, old);
  add_nvlink_rate(page, entities, old);
}

}  // namespace gpuscope
