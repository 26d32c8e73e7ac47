#include <gpuscope/system.hpp>

#include "base/text.hpp"
#include "model/peers.hpp"
#include "sources/nvidia/live_machine.hpp"
#include "system/answer.hpp"

namespace gpuscope {

Device::Device(System system, const Gpu& gpu) : system_(std::move(system)), index_(gpu.get<"index">().value_or(-1)) {
  if (gpu.is_instance()) instance_ = *gpu.get<"mig.index">();
}

Selection Device::selection() const {
  return {.gpus = {instance_ ? formatted("{}:{}", index_, *instance_) : std::to_string(index_)}};
}

Result<Gpu> Device::sample(std::vector<FieldId> fields, const Lists& lists) const {
  auto machine = system_.read({std::move(fields), lists, selection()});
  if (!machine) return failure(machine.error());
  if (machine->gpus.empty()) return failure(ErrorKind::no_match, formatted("GPU {} has gone", selection().gpus[0]));
  return std::move(machine->gpus.front());
}

Reading<Value> Device::reading(FieldId id) const {
  const auto gpu = sample({id});
  if (gpu) return gpu->reading(id);
  return no_reading(gpu.error().kind == ErrorKind::timed_out ? Reason::timed_out : Reason::driver_error);
}

Result<Condition::Outcome> Device::test(const Condition& condition) const {
  return sample(condition.fields()).map([&](const Gpu& gpu) { return condition.test(gpu); });
}

Result<bool> Device::can_access(const Device& peer) const {
  // CUDA's own answer for a device and itself, and for any MIG instance.
  if (index_ == peer.index_ || instance_ || peer.instance_) return false;
  const auto from = sample({}, {.peer_access = true});
  const auto to = peer.sample({field("pci.bus_id")});
  if (!from || !to) return failure(from ? to.error() : from.error());
  const Peer* found = find_peer(*from, *to);
  if (found != nullptr && found->access) return *found->access;
  const Reason reason = found != nullptr ? found->access.error() : from->peers ? Reason::gpu_lost : from->peers.error();
  return failure(ErrorKind::driver_failed,
                 formatted("cannot tell whether {} can access {}: {}", from->label(), to->label(), to_string(reason)));
}

Result<nvmlDevice_st*> Device::nvml_handle() const {
  if (!system_.live_) return bad_input("a recorded GPU has no handle");
  return without_throwing([&]() -> Result<nvmlDevice_st*> {
    const auto deadline = os::deadline_after(system_.options_.timeout);
    const auto driver = system_.live_->nvml().open(deadline);
    if (!driver) return failure(driver.error());
    const auto slot = (*driver)->slots.at(index_);
    const auto handle =
        slot->lane.fetch([slot, instance = instance_] { return slot->reader.handle(instance); }, deadline);
    if (!handle) return failure(ErrorKind::timed_out, formatted("GPU {} did not answer in time", index_));
    return handle->map([](nvml::Device device) { return reinterpret_cast<nvmlDevice_st*>(device); });
  });
}

Result<int> Device::cuda_handle() const {
  if (!system_.live_) return bad_input("a recorded GPU has no handle");
  const auto api = cuda::open();
  if (!api) return failure(api.error());
  const auto ordinal = get<"cuda.ordinal">();
  if (!ordinal) {
    return failure(ErrorKind::no_match, formatted("GPU {} has no CUDA handle: {}", index_, to_string(ordinal.error())));
  }
  cuda::Device device = 0;
  const auto status = api->cuDeviceGet(&device, static_cast<int>(*ordinal));
  if (status != cuda::SUCCESS) return failure(cuda::error_for(*api, status, formatted("cannot open GPU {}", index_)));
  return device;
}

}  // namespace gpuscope
