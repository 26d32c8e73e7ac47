// cuInit, and which devices it leaves a process.
#include "cuda/call.hpp"

#include <unistd.h>

#include <atomic>

#include "model/visible_devices.hpp"

namespace gpuscope::sim {
namespace {

struct Place {
  std::size_t gpu;
  std::optional<std::size_t> instance;
};

/// The first cuInit settles this for the life of the process.
struct Start {
  Status status;
  std::vector<Place> devices;
  int process = getpid();
};

std::atomic<const Start*> started = nullptr;

constexpr std::pair<std::string_view, Status> start_faults[] = {
    {"stub-library", ERROR_STUB_LIBRARY},
    {"version-mismatch", ERROR_SYSTEM_DRIVER_MISMATCH},
    {"compat-library", ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE},
    {"fabric-manager", ERROR_SYSTEM_NOT_READY},
    {"uvm-missing", ERROR_UNKNOWN},
    {"uvm-stale", ERROR_UNKNOWN}};

Start start(const Play& play) {
  if (!play.admit("cuInit", {})) return {ERROR_UNKNOWN};
  if (play.faults.leave_no_driver()) return {ERROR_NO_DEVICE};
  // These two follow from the environment, which is now the command's own.
  const Status recorded = play.start_as_recorded(&Installation::cuda);
  if (recorded != SUCCESS && recorded != ERROR_NO_DEVICE && recorded != ERROR_INVALID_DEVICE) return {recorded};
  for (const auto& [fault, status] : start_faults) {
    if (play.faults.has(fault)) return {status};
  }
  const auto& gpus = play.machine.gpus;
  const auto environment = cuda_environment();
  std::vector<Place> places;
  for (std::size_t i = 0; i < gpus.size(); ++i) {
    if (gpus[i].answers() && !play.faults.has("gpu-unknown-error", i)) places.push_back({i});
  }
  // The recorded ordinals stand for the driver's "fastest first".
  if (!environment.orders_by_bus()) {
    std::ranges::stable_sort(
        places, {}, [&](const Place& place) { return gpus[place.gpu].get<"cuda.ordinal">().value_or(gpus.size()); });
  }
  for (std::size_t i = 0, whole_gpus = places.size(); i < whole_gpus; ++i) {
    for (std::size_t part = 0; part < gpus[places[i].gpu].instances.size(); ++part)
      places.push_back({places[i].gpu, part});
  }

  std::vector<std::string> uuids;
  uuids.reserve(places.size());
  for (const auto& [gpu, part] : places)
    uuids.push_back((part ? gpus[gpu].instances[*part] : gpus[gpu]).get<"uuid">().value_or(part ? "MIG-" : ""));
  const auto visible = visible_devices(with_instance_uuids(environment, gpus), uuids);
  std::vector<Place> devices;
  for (const std::size_t position : visible.positions) {
    Place place = places[position];
    // A GPU that is split shows as its first instance.
    if (!place.instance && !gpus[place.gpu].instances.empty()) place.instance = 0;
    if (place.instance || gpus[place.gpu].get<"mig.mode.current">() != true) devices.push_back(place);
  }
  if (visible.rejected) return {ERROR_INVALID_DEVICE};
  return {devices.empty() ? ERROR_NO_DEVICE : SUCCESS, devices};
}

}  // namespace

STAND_IN Status cuInit(unsigned flags) {
  const auto play = sim::play();
  if (flags != 0 || !play) return play ? ERROR_INVALID_VALUE : ERROR_NO_DEVICE;
  static const Start& first = *new Start(start(*play));
  started = &first;
  // As with the real driver, the child of a process that has started CUDA cannot use it.
  return first.process == getpid() ? first.status : ERROR_NOT_INITIALIZED;
}

CudaCall::CudaCall(std::string_view function, std::optional<Device> device) {
  const Start* first = started;
  if (first == nullptr || first->status != SUCCESS || first->process != getpid()) {
    status = ERROR_NOT_INITIALIZED;
    return;
  }
  device_count = static_cast<int>(first->devices.size());
  if (device && (*device < 0 || *device >= device_count)) {
    status = ERROR_INVALID_DEVICE;
    return;
  }
  const auto& [index, instance] = first->devices[device.value_or(0)];
  position = index;
  whole = &play->machine.gpus[index];
  gpu = instance ? &whole->instances[*instance] : whole;
  if (!play->admit(function, device ? std::optional(index) : std::nullopt)) status = ERROR_UNKNOWN;
}

}  // namespace gpuscope::sim
