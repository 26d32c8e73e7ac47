#include "sources/nvidia/cuda/cuda_view.hpp"

#include "base/contains.hpp"
#include "model/names.hpp"
#include "model/peers.hpp"
#include "sources/nvidia/cuda/rows.hpp"

namespace gpuscope {
namespace {

constexpr FieldId cuda_ordinal = field("cuda.ordinal");

VisibleDevices named_by(const CudaEnvironment& environment, const Machine& machine) {
  std::vector<std::string> uuids;
  uuids.reserve(machine.gpus.size());
  for (const Gpu& gpu : machine.gpus) uuids.push_back(gpu.get<"uuid">().value_or(""));
  return visible_devices(environment, uuids);
}

const Gpu* find_cuda_device(const Gpu& gpu, const Machine& cuda) {
  const auto uuid = gpu.get<"uuid">();
  const auto found = std::ranges::find_if(cuda.gpus, [&](const Gpu& device) {
    if (uuid && device.get<"uuid">()) return uuid_digits(*uuid) == uuid_digits(*device.get<"uuid">());
    // The instances of a split GPU all have its bus id.
    const auto bus = gpu.get<"pci.bus_id">();
    return !gpu.is_instance() && is_whole(gpu) && bus && bus == device.get<"pci.bus_id">();
  });
  return found == cuda.gpus.end() ? nullptr : &*found;
}

void join_one(Gpu& gpu, const Gpu* cuda_device, Reason otherwise, const FieldSet& wanted) {
  for (const FieldId id : wanted.ids()) {
    if (comes_from_cuda(id)) gpu.set(id, cuda_device != nullptr ? cuda_device->reading(id) : no_reading(otherwise));
  }
  for (const FieldId id : cuda::fallback_fields) {
    if (cuda_device != nullptr && wanted.contains(id) && !gpu.reading(id) && cuda_device->reading(id))
      gpu.set(id, cuda_device->reading(id));
  }
}

void join_peers(Gpu& gpu, const Gpu* cuda_device, Reason otherwise) {
  if (!gpu.peers) return;
  for (Peer& peer : *gpu.peers) {
    Gpu other;
    other.set(field("pci.bus_id"), peer.bus_id);
    const Peer* seen = cuda_device != nullptr ? find_peer(*cuda_device, other) : nullptr;
    if (cuda_device == nullptr || cuda_device->peers)
      peer.access = seen != nullptr ? seen->access : no_reading(otherwise);
  }
}

}  // namespace

bool comes_from_cuda(FieldId id) { return id == cuda_ordinal || cuda::is_cuda_only(id); }

bool is_whole(const Gpu& gpu) {
  const auto mig = gpu.get<"mig.mode.current">();
  return mig ? !*mig : mig.error() == Reason::not_supported || mig.error() == Reason::driver_too_old;
}

bool predict_ordinals(Machine& machine, const CudaEnvironment& environment) {
  const Gpu& first = machine.gpus.front();
  const bool predictable = std::ranges::all_of(machine.gpus, [&](const Gpu& gpu) {
    const bool alike = gpu.get<"pci.device_id">() && gpu.get<"pci.device_id">() == first.get<"pci.device_id">() &&
                       gpu.get<"name">() == first.get<"name">();
    return gpu.answers() && is_whole(gpu) && gpu.get<"uuid">() &&
           (alike || &gpu == &first || environment.orders_by_bus());
  });
  if (!predictable) return false;

  const auto visible = named_by(environment, machine);
  for (Gpu& gpu : machine.gpus) gpu.set(cuda_ordinal, no_reading(Reason::hidden));
  for (std::int64_t i = 0; i < std::ssize(visible.positions); ++i)
    machine.gpus[visible.positions[i]].set(cuda_ordinal, i);
  if (!visible.fault.empty()) machine.warnings.push_back(visible.fault);
  return true;
}

bool needs_cuda_fallback(const Machine& machine, const FieldSet& wanted) {
  return std::ranges::any_of(machine.gpus, [&](const Gpu& gpu) {
    return gpu.get<"state">() && gpu.answers() && std::ranges::any_of(cuda::fallback_fields, [&](FieldId id) {
             return wanted.contains(id) && !gpu.reading(id);
           });
  });
}

FieldSet changed_by_starting_cuda(const FieldSet& wanted) {
  FieldSet changed;
  for (const FieldId id : {field("memory.used"), field("memory.free"), field("bar1.used")}) {
    if (wanted.contains(id)) changed.add(id);
  }
  return changed.empty() || cuda::already_open() ? FieldSet() : changed;
}

void restore_readings(std::span<Gpu> gpus, std::span<const Gpu> earlier, const FieldSet& fields) {
  if (gpus.size() != earlier.size()) return;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    for (const FieldId id : fields.ids()) {
      if (earlier[i].reading(id)) gpus[i].set(id, earlier[i].reading(id));
    }
    restore_readings(gpus[i].instances, earlier[i].instances, fields);
  }
}

void join_cuda(Machine& machine, const Result<Machine>& cuda, const FieldSet& wanted,
               const CudaEnvironment& environment) {
  const auto otherwise = cuda                                        ? Reason::hidden
                         : cuda.error().kind == ErrorKind::timed_out ? Reason::timed_out
                                                                     : Reason::no_cuda;
  const auto named = named_by(environment, machine);
  if (!cuda) machine.warnings.push_back(cuda.error().message);
  if (cuda && cuda->gpus.empty() && !named.fault.empty()) machine.warnings.push_back(named.fault);
  if (cuda && cuda->origin == Origin::simulated) machine.origin = Origin::simulated;

  for (std::size_t position = 0; position < machine.gpus.size(); ++position) {
    Gpu& gpu = machine.gpus[position];
    const Gpu* cuda_device = cuda && gpu.answers() ? find_cuda_device(gpu, *cuda) : nullptr;
    const bool meant = contains(named.positions, position);
    const auto reason = gpu.answers() ? otherwise : meant ? *reason_for_state(gpu) : Reason::hidden;
    join_one(gpu, cuda_device, reason, wanted);
    join_peers(gpu, cuda_device, reason);
    for (Gpu& instance : gpu.instances)
      join_one(instance, cuda ? find_cuda_device(instance, *cuda) : nullptr, reason, wanted);
  }
}

}  // namespace gpuscope
