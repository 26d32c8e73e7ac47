#include <gpuscope/system.hpp>

#include "base/text.hpp"
#include "base/without_throwing.hpp"
#include "model/peers.hpp"
#include "sources/nvidia/live_machine.hpp"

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
  Reason reason = from->peers ? Reason::gpu_lost : from->peers.error();
  if (found != nullptr) reason = found->access.error();
  return failure(ErrorKind::driver_failed,
                 formatted("cannot tell whether {} can access {}: {}", from->label(), to->label(), to_string(reason)));
}

Result<nvmlDevice_st*> Device::nvml_handle() const {
  if (!system_.is_live()) return bad_input("a recorded GPU has no handle");
  return without_throwing([&]() -> Result<nvmlDevice_st*> {
    const auto deadline = os::deadline_after(system_.options_.timeout);
    const auto driver = system_.this_machine()->nvml().open(deadline);
    if (!driver) return failure(driver.error());
    const auto slot = (*driver)->slots.at(index_);
    const auto get_handle = [slot, instance = instance_] { return slot->reader.handle(instance); };
    return slot->thread.call(formatted("GPU {}", index_), get_handle, deadline).map([](nvml::Device device) {
      return reinterpret_cast<nvmlDevice_st*>(device);
    });
  });
}

Result<int> Device::cuda_handle() const {
  if (!system_.is_live()) return bad_input("a recorded GPU has no handle");
  return without_throwing([&]() -> Result<int> {
    const CudaSource& cuda = system_.this_machine()->cuda();
    const auto deadline = os::deadline_after(system_.options_.timeout);
    // First, so that the ordinal is CUDA's own and no prediction.
    if (const auto api = cuda.open(deadline); !api) return failure(api.error());
    const auto ordinal = get<"cuda.ordinal">();
    if (ordinal) return cuda.handle(static_cast<int>(*ordinal), deadline);
    return failure(ordinal.error() == Reason::timed_out ? ErrorKind::timed_out : ErrorKind::no_match,
                   formatted("GPU {} has no CUDA handle: {}", index_, to_string(ordinal.error())));
  });
}

}  // namespace gpuscope
