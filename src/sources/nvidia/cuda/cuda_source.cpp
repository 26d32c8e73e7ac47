#include "sources/nvidia/cuda/cuda_source.hpp"

#include "base/text.hpp"
#include "model/bus_id.hpp"
#include "model/visible_devices.hpp"
#include "os/worker.hpp"
#include "sources/nvidia/cuda/rows.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope {
namespace {

template <class T>
Reading<Value> cuda_reading(cuda::Status status, const T& value) {
  if (status == cuda::SUCCESS) return value;
  // An attribute that the driver has not heard of is an invalid value to it.
  const bool unknown = status == cuda::ERROR_INVALID_VALUE || status == cuda::ERROR_NOT_FOUND;
  return no_reading(unknown                               ? Reason::driver_too_old
                    : status == cuda::ERROR_NOT_SUPPORTED ? Reason::not_supported
                                                          : Reason::driver_error);
}

Reading<Value> read_attribute(const cuda::Api& api, cuda::Device device, cuda::Attribute attribute) {
  int value = 0;
  const auto status = api.cuDeviceGetAttribute(&value, attribute, device);
  return cuda_reading(status, std::int64_t{value});
}

Gpu read_cuda_device(const cuda::Api& api, cuda::Device device, const FieldSet& wanted) {
  Gpu gpu;
  // The first version gives a MIG instance its GPU's UUID, which is how to tell that it is one.
  UuidBytes whole{};
  auto status = api.cuDeviceGetUuid(&whole, device);
  UuidBytes own = whole;
  if (status == cuda::SUCCESS && api.cuDeviceGetUuid_v2) status = api.cuDeviceGetUuid_v2(&own, device);
  gpu.set(field("uuid"), cuda_reading(status, (own == whole ? "GPU-" : "MIG-") + uuid_text(own)));

  char text[256] = {};
  status = api.cuDeviceGetPCIBusId(text, sizeof text - 1, device);
  if (const auto bus = BusId::parse(text)) gpu.set(field("pci.bus_id"), cuda_reading(status, bus->text()));
  status = api.cuDeviceGetName(text, sizeof text - 1, device);
  gpu.set(field("name"), cuda_reading(status, printable(text)));

  const auto major = as<std::int64_t>(read_attribute(api, device, cuda::compute_capability_major));
  const auto minor = as<std::int64_t>(read_attribute(api, device, cuda::compute_capability_minor));
  if (major && minor) gpu.set(field("compute_cap"), Version(static_cast<int>(*major), static_cast<int>(*minor)));

  if (std::size_t total = 0; wanted.contains(field("cuda.total_memory"))) {
    status = api.cuDeviceTotalMem_v2(&total, device);
    gpu.set(field("cuda.total_memory"), cuda_reading(status, static_cast<std::int64_t>(total)));
  }
  for (const auto& [id, attribute] : cuda::attribute_rows()) {
    if (wanted.contains(id)) gpu.set(id, read_attribute(api, device, attribute));
  }
  return gpu;
}

void add_peer_access(const cuda::Api& api, std::span<const cuda::Device> devices, std::vector<Gpu>& gpus) {
  for (std::size_t from = 0; from < gpus.size(); ++from) {
    gpus[from].peers.emplace();
    for (std::size_t to = 0; to < gpus.size(); ++to) {
      const auto bus = gpus[to].get<"pci.bus_id">();
      if (from == to || !bus) continue;
      int allowed = 0;
      const auto status = api.cuDeviceCanAccessPeer(&allowed, devices[from], devices[to]);
      gpus[from].peers->push_back({.bus_id = *bus, .access = as<bool>(cuda_reading(status, allowed != 0))});
    }
  }
}

}  // namespace

CudaSource::Answer read_cuda(const CudaSource::Question& question) {
  Machine machine;
  const auto api = cuda::open();
  if (!api) {
    const auto status = api.error().driver_code;
    if (status != cuda::ERROR_NO_DEVICE && status != cuda::ERROR_INVALID_DEVICE) return failure(api.error());
    return machine;
  }
  if (api->library.find(simulation_marker) != nullptr) machine.origin = Origin::simulated;

  int count = 0;
  auto status = api->cuDeviceGetCount(&count);
  std::vector<cuda::Device> devices;
  for (int ordinal = 0; status == cuda::SUCCESS && ordinal < count; ++ordinal) {
    status = api->cuDeviceGet(&devices.emplace_back(), ordinal);
  }
  if (status != cuda::SUCCESS) return failure(cuda::error_for(*api, status, "CUDA cannot list its devices"));

  FieldSet wanted = question.fields;
  wanted.add(cuda::fallback_fields);
  for (const cuda::Device device : devices) {
    Gpu& gpu = machine.gpus.emplace_back(read_cuda_device(*api, device, wanted));
    gpu.set(field("cuda.ordinal"), std::ssize(machine.gpus) - 1);
  }
  if (question.peer_access) add_peer_access(*api, devices, machine.gpus);
  return machine;
}

std::function<CudaSource::Answer()> CudaSource::ask(const Question& question, os::Deadline deadline) const {
  // The child of a process that has started CUDA cannot use it.
  if (!question.in_this_process && !cuda::already_open()) {
    return [self = *this, question, deadline] { return self.ask_child(question, deadline); };
  }
  const auto answer = std::make_shared<Answer>();
  const auto pending =
      std::make_shared<os::DeadlineThread::Pending>(thread_.start([=] { *answer = read_cuda(question); }, deadline));
  return [=] { return pending->wait() ? std::move(*answer) : os::timed_out("CUDA"); };
}

CudaSource::Answer CudaSource::ask_child(const Question& question, os::Deadline deadline) const {
  const std::lock_guard lock(cache_->mutex);
  const auto environment = cuda_environment();
  if (cache_->machine && cache_->environment == environment && (cache_->peer_access || !question.peer_access)) {
    return *cache_->machine;
  }
  const auto job = [question](os::Worker::Parent&) {
    return read_cuda(question).map(
        [](const Machine& machine) { return snapshot_json(machine, Commands::program_only); });
  };
  auto machine = os::Worker("CUDA", job).wait(deadline).and_then(parse_snapshot);
  if (!machine) return machine;
  cache_->environment = environment;
  cache_->peer_access = question.peer_access;
  cache_->machine = *machine;
  return machine;
}

Result<cuda::Api> CudaSource::open(os::Deadline deadline) const { return thread_.call("CUDA", &cuda::open, deadline); }

Result<cuda::Device> CudaSource::handle(int ordinal, os::Deadline deadline) const {
  const auto get_handle = [ordinal]() -> Result<cuda::Device> {
    const auto api = cuda::open();
    if (!api) return failure(api.error());
    cuda::Device device = 0;
    const auto status = api->cuDeviceGet(&device, ordinal);
    if (status == cuda::SUCCESS) return device;
    return failure(cuda::error_for(*api, status, formatted("cannot open cuda:{}", ordinal)));
  };
  return thread_.call("CUDA", get_handle, deadline);
}

}  // namespace gpuscope
