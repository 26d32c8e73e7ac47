#include "sources/nvidia/nvml/device.hpp"

#include <gpuscope/architecture.hpp>

#include "base/text.hpp"
#include "model/names.hpp"
#include "sources/nvidia/kernel/driver_files.hpp"
#include "sources/nvidia/kernel/pci_files.hpp"
#include "sources/nvidia/nvml/lists.hpp"
#include "sources/nvidia/nvml/rows.hpp"

namespace gpuscope::nvml {

namespace {

// A call may be missing, deprecated, for another generation, or need a library that its predecessor did not. After a
// fault of the GPU no other is tried, since its answer could differ in meaning.
bool another_call_may_answer(Status status) {
  return status == ERROR_LIBRARY_NOT_FOUND || reason_for(status) == Reason::driver_too_old ||
         reason_for(status) == Reason::not_supported;
}

}  // namespace

/// The calls of one sample of one device. Fields that come from the same call share it.
class DeviceReader::Calls {
 public:
  Calls(const Api& driver, Device handle) : api(driver), device(handle) { made_.reserve(8); }

  Reading<Value> read(FieldId id) {
    Reading<Value> reading = no_reading(Reason::not_recorded);
    for (const Row& row : rows_for(id)) {
      const Record& record = record_of(row.call);
      const auto answer = decode(row, record);
      const bool knows_no_better =
          reading == no_reading(Reason::not_recorded) || reading == no_reading(Reason::driver_too_old);
      if (answer || knows_no_better) reading = answer;
      if (!another_call_may_answer(record.status)) break;
    }
    lost = lost || reading == no_reading(Reason::gpu_lost);
    return reading;
  }

  /// A GPU that has fallen off the bus says so, or else gives "unknown error" to every call.
  bool answers() {
    const auto unknown_error = no_reading(Reason::driver_error);
    if (read(field("memory.used")) == unknown_error && read(field("pstate")) == unknown_error) lost = true;
    return !lost;
  }

  const Api& api;
  Device device;
  bool lost = false;

 private:
  const Record& record_of(const Call& call) {
    const auto found = std::ranges::find(made_, call, &std::pair<Call, Record>::first);
    return found != made_.end() ? found->second : made_.emplace_back(call, perform(api, device, call)).second;
  }

  std::vector<std::pair<Call, Record>> made_;
};

namespace {

constexpr FieldId memory_fields[] = {field("memory.total"), field("memory.used"), field("memory.free"),
                                     field("memory.shared_with_host")};

bool wants_any(const FieldSet& wanted, std::span<const FieldId> ids) {
  return std::ranges::any_of(ids, [&](FieldId id) { return wanted.contains(id); });
}

bool needs_gpm(const FieldSet& wanted) {
  return std::ranges::any_of(
      activity_rows, [&](const ActivityRow& row) { return wanted.contains(row.id) && rows_for(row.id).empty(); });
}

void explain_unread(Gpu& gpu, const FieldSet& wanted, Reason reason) {
  for (const FieldId id : wanted.ids()) {
    if (!gpu.reading(id) && !rows_for(id).empty()) gpu.set(id, no_reading(reason));
  }
}

bool is_settled(const Reading<Value>& reading) {
  return reading || reading.error() == Reason::not_supported || reading.error() == Reason::driver_too_old;
}

// The driver spins for 0.1 to 1 ms on each of these while the firmware answers. Sensors come from shared memory.
bool seldom_changes(FieldId id) {
  constexpr FieldId slow[] = {field("mig.mode.current"),
                              field("c2c.mode"),
                              field("pcie.replays"),
                              field("pcie.link.width.current"),
                              field("ecc.unrepairable_memory"),
                              field("ecc.channel_repair_pending"),
                              field("ecc.tpc_repair_pending"),
                              field("display_active"),
                              field("clocks_event_reasons_counters.hw_thermal_slowdown"),
                              field("clocks_event_reasons_counters.hw_power_brake_slowdown")};
  return contains(slow, id);
}

// Only a system on a chip takes the host's memory for its own, never a failing discrete card.
void report_shared_memory(Gpu& gpu, const Reading<Value>& own_memory, const Reading<Version>& capability) {
  const bool integrated = capability && is_integrated(Capability::of(*capability));
  gpu.set(field("memory.shared_with_host"), capability ? Reading<Value>(integrated) : no_reading(capability.error()));
  if (!integrated || own_memory != no_reading(Reason::not_supported)) return;
  if (const auto host = kernel::host_memory()) {
    gpu.set(field("memory.total"), host->total);
    gpu.set(field("memory.free"), host->available);
    gpu.set(field("memory.used"), host->total - host->available);
  }
}

Reading<std::vector<Process>> read_processes_and_loads(const Api& api, Device device, ProcessLoads* loads) {
  auto processes = read_processes(api, device);
  if (!processes) return processes;
  if (loads != nullptr) loads->add_to(*processes, api, device);
  return processes;
}

}  // namespace

Result<Device> DeviceReader::handle(std::optional<std::int64_t> instance) const {
  Device device = nullptr;
  Status status = api_->nvmlDeviceGetHandleByIndex_v2(index_, &device);
  if (status == SUCCESS && instance) {
    status = api_->nvmlDeviceGetMigDeviceHandleByIndex(device, static_cast<unsigned>(*instance), &device);
  }
  if (status != SUCCESS) return failure(error_for(*api_, status, formatted("cannot open GPU {}", index_)));
  return device;
}

void DeviceReader::read(const Question& question, Progress& progress) {
  const FieldSet& wanted = question.fields;
  if (const auto now = std::chrono::steady_clock::now(); now - recent_since_ >= question.max_age) {
    recent_ = Gpu();
    recent_since_ = now;
  }
  // Even a GPU that no longer answers keeps the name that it gave before.
  progress.update([&](Gpu& gpu) {
    for (const auto& [id, reading] : fixed_facts_.entries()) {
      if (wanted.contains(id)) gpu.set(id, reading);
    }
  });
  State state = State::ok;
  if (const auto device = handle(); !device) {
    const Reason reason = reason_for(device.error().driver_code);
    state = state_for(reason);
    if (reason == Reason::insufficient_power) progress.update([&](Gpu& gpu) { explain_unread(gpu, wanted, reason); });
  } else {
    Calls calls(*api_, *device);
    if (calls.answers()) read_fields(calls, question, progress);
    if (!calls.lost) read_lists(calls, question, progress);
    if (calls.lost) state = State::lost;
  }
  progress.update([&](Gpu& gpu) { gpu.set_state(state); });
}

void DeviceReader::read_fields(Calls& calls, const Question& question, Progress& progress) {
  const FieldSet& wanted = question.fields;
  // The monitor's 100 ms pass while the rest is read. Once it runs, it gives PCIe traffic for nothing.
  const bool monitoring = needs_gpm(wanted);
  if (monitoring) activity_.begin(calls.device);

  for (const FieldId id : wanted.ids()) {
    if (monitoring && contains(activity_rows, id, &ActivityRow::id)) continue;
    const auto reading = read_field(calls, id);
    progress.update([&](Gpu& gpu) { gpu.set(id, reading); });
  }

  const auto own_memory = calls.read(field("memory.total"));
  if (wanted.contains(field("memory.shared_with_host")) || (!own_memory && wants_any(wanted, memory_fields))) {
    const auto capability = as<Version>(read_field(calls, field("compute_cap")));
    progress.update([&](Gpu& gpu) { report_shared_memory(gpu, own_memory, capability); });
  }

  if (!monitoring) return;
  for (const Gpu::Entry& entry : activity_.finish(calls.device, wanted, question.max_age).entries()) {
    if (!wanted.contains(entry.id)) continue;
    const auto reading = entry.reading || rows_for(entry.id).empty() ? entry.reading : calls.read(entry.id);
    progress.update([&](Gpu& gpu) { gpu.set(entry.id, reading); });
  }
}

Reading<Value> DeviceReader::read_field(Calls& calls, FieldId id) {
  if (auto known = fixed_facts_.reading(id); is_settled(known)) return known;
  if (auto known = recent_.reading(id); is_settled(known)) return known;
  auto reading = calls.read(id);
  if (kernel::is_in_sysfs(id)) {  // NVML takes 12 ms over what sysfs knows at once.
    const auto bus = BusId::parse(as<std::string>(read_field(calls, field("pci.bus_id"))).value_or(""));
    reading = bus ? kernel::read_sysfs(*bus, id) : no_reading(Reason::not_supported);
    if (!reading && id == field("numa_node")) reading = read_numa_node(calls.api, calls.device);
    if (!reading && id == field("cpu_affinity")) reading = read_cpu_affinity(calls.api, calls.device);
  }
  // Having no fan is a fixed fact too, and to hear it takes longer than the other common sensors together.
  const bool fixed = describe(id).changes == Changes::fixed || (id == field("fan.speed") && !reading);
  if (fixed && is_settled(reading)) fixed_facts_.set(id, reading);
  if (seldom_changes(id)) recent_.set(id, reading);
  return reading;
}

void DeviceReader::read_lists(Calls& calls, const Question& question, Progress& progress) {
  const Lists& lists = question.lists;
  const auto report = [&](auto member, auto list) {
    progress.update([&](Gpu& gpu) { gpu.*member = std::move(list); });
  };
  // The call takes 0.8 ms, and a GPU that holds no memory has no frame buffer.
  constexpr std::int64_t smallest_frame_buffer = 1 << 20;
  if (lists.owners &&
      as<std::int64_t>(calls.read(field("memory.used"))).value_or(smallest_frame_buffer) >= smallest_frame_buffer) {
    const auto active = read_field(calls, field("display_active"));
    progress.update([&](Gpu& gpu) { gpu.set(field("display_active"), active); });
  }
  if (lists.fans) report(&Gpu::fans, read_fans(calls.api, calls.device));
  if (lists.links || question.fields.contains(field("health")))
    report(&Gpu::links, read_links(calls.api, calls.device, lists.links ? FarEnds::of_all : FarEnds::for_health));
  if (lists.instances && read_field(calls, field("mig.mode.current")) == Value(true)) {
    report(&Gpu::instances, read_instances(calls.device, question));
  }
  if (lists.processes)
    report(&Gpu::processes,
           read_processes_and_loads(calls.api, calls.device, lists.process_load ? &process_loads_ : nullptr));
}

std::vector<Gpu> DeviceReader::read_instances(Device device, const Question& question) {
  const FieldSet& wanted = question.fields;
  constexpr unsigned most_instances = 64;
  unsigned slots = 0;
  if (api_->nvmlDeviceGetMaxMigDeviceCount(device, &slots) != SUCCESS) return {};
  std::vector<Gpu> instances;
  for (unsigned slot = 0; slot < std::min(slots, most_instances); ++slot) {
    const auto part = handle(slot);
    if (!part) continue;
    Calls calls(*api_, *part);
    Gpu& instance = instances.emplace_back();
    instance.set(field("mig.index"), std::int64_t{slot});
    for (const FieldId id : instance_fields) {
      if (wanted.contains(id)) instance.set(id, calls.read(id));
    }
    if (needs_gpm(wanted)) instance.set(field("mig.gpu_instance"), calls.read(field("mig.gpu_instance")));
    if (wanted.contains(field("mig.profile"))) {
      instance.set(field("mig.profile"), calls.read(field("name")).and_then([](const Value& name) -> Reading<Value> {
        const std::string text = to_string(name);
        const auto start = text.find("MIG ");
        return start == std::string::npos ? no_reading(Reason::not_supported) : Reading<Value>(text.substr(start + 4));
      }));
    }
    if (question.lists.processes)
      instance.processes = read_processes_and_loads(*api_, *part, nullptr);  // MIG has no loads.
  }
  if (needs_gpm(wanted)) add_activity(instances, device, question);
  return instances;
}

// Compute instances of one GPU instance share its counters.
void DeviceReader::add_activity(std::vector<Gpu>& instances, Device device, const Question& question) {
  std::vector<std::pair<Gpu*, ActivityMeter*>> metered;
  for (Gpu& instance : instances) {
    const auto id = instance.get<"mig.gpu_instance">().map([](auto number) { return static_cast<unsigned>(number); });
    if (!id) continue;
    ActivityMeter& meter = instance_activity_.try_emplace(*id, api_, *id).first->second;
    meter.begin(device);
    metered.emplace_back(&instance, &meter);
  }
  for (const auto& [instance, meter] : metered) {
    for (const auto& [id, reading] : meter->finish(device, question.fields, question.max_age).entries()) {
      if (question.fields.contains(id)) instance->set(id, reading);
    }
  }
}

}  // namespace gpuscope::nvml
