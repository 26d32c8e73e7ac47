// The device queries.
#include <gpuscope/architecture.hpp>

#include "cuda/call.hpp"
#include "model/bus_id.hpp"
#include "model/peers.hpp"
#include "sources/nvidia/cuda/rows.hpp"

namespace gpuscope::sim {
namespace {

/// For a dump or a description, which hold no CUDA attributes: those that follow from other facts.
std::optional<std::int64_t> implied_attribute(const Gpu& gpu, int attribute) {
  const auto capability = gpu.get<"compute_cap">().map(Capability::of);
  const Architecture* architecture = capability ? find_architecture(*capability) : nullptr;
  const auto bus = BusId::parse(gpu.get<"pci.bus_id">().value_or(""));
  if (architecture == nullptr || !bus || capability->major < 3) return std::nullopt;
  const auto kilohertz = [&](FieldId id) { return as<std::int64_t>(gpu.reading(id)).value_or(-1) * 1000; };
  const std::pair<Attribute, std::int64_t> implied[] = {
      {compute_capability_major, capability->major},
      {compute_capability_minor, capability->minor},
      {pci_domain_id, bus->domain},
      {pci_bus_id, bus->bus},
      {pci_device_id, bus->device},
      {clock_rate, kilohertz(field("clocks.max.sm"))},
      {memory_clock_rate, kilohertz(field("clocks.max.memory"))},
      {ecc_enabled, gpu.get<"ecc.mode.current">() == true},
      {integrated, gpu.get<"memory.shared_with_host">() == true},
      {max_threads_per_multiprocessor, architecture->threads_per_sm},
      {max_blocks_per_multiprocessor, architecture->blocks_per_sm},
      {max_registers_per_multiprocessor, architecture->registers_per_sm},
      {max_shared_memory_per_multiprocessor, architecture->shared_kib_per_sm * 1024},
      {max_shared_memory_per_block_optin, architecture->shared_kib_per_block * 1024},
      // The CUDA Programming Guide gives these for every capability from 3.0 on.
      {warp_size, 32},
      {max_threads_per_block, 1024},
      {max_block_dim_x, 1024},
      {max_block_dim_y, 1024},
      {max_block_dim_z, 64},
      {max_grid_dim_x, 0x7fffffff},
      {max_grid_dim_y, 0xffff},
      {max_grid_dim_z, 0xffff},
      {max_shared_memory_per_block, 48 * 1024},
      {total_constant_memory, 64 * 1024}};
  const auto* found = std::ranges::find(implied, attribute, &std::pair<Attribute, std::int64_t>::first);
  return found == std::end(implied) || found->second < 0 ? std::nullopt : std::optional(found->second);
}

Status give_text(const std::string& text, char* buffer, int size) {
  if (size <= 0) return ERROR_INVALID_VALUE;
  buffer[text.copy(buffer, size - 1)] = '\0';
  return SUCCESS;
}

}  // namespace

STAND_IN int gpuscopeSimulated() { return 1; }

STAND_IN Status cuDriverGetVersion(int* number) {
  const auto play = sim::play();
  if (number == nullptr || !play || play->machine.gpus.empty()) return ERROR_INVALID_VALUE;
  const auto version = play->machine.gpus.front().get<"cuda_version">().value_or(Version());
  return give(number, version.part(0) * 1000 + version.part(1) * 10);
}

STAND_IN Status cuGetErrorName(Status status, const char** name) {
  return known_status(status) && name != nullptr ? give(name, known_status(status)->first) : ERROR_INVALID_VALUE;
}

STAND_IN Status cuGetErrorString(Status status, const char** text) {
  return known_status(status) && text != nullptr ? give(text, known_status(status)->second) : ERROR_INVALID_VALUE;
}

STAND_IN Status cuDeviceGetCount(int* count) {
  return serve(__func__, {}, [&](const CudaCall& call) { return give(count, call.device_count); }, count);
}

STAND_IN Status cuDeviceGet(Device* device, int ordinal) {
  return serve(__func__, ordinal, [&](const CudaCall&) { return give(device, ordinal); }, device);
}

STAND_IN Status cuDeviceGetByPCIBusId(Device* device, const char* text) {
  return serve(
      __func__, {},
      [&](const CudaCall& call) {
        const auto bus = BusId::parse(text);
        for (Device ordinal = 0; bus && ordinal < call.device_count; ++ordinal) {
          const CudaCall candidate("cuDeviceGetByPCIBusId", ordinal);
          if (candidate.whole->get<"pci.bus_id">() == bus->text()) return give(device, ordinal);
        }
        return bus ? ERROR_INVALID_DEVICE : ERROR_INVALID_VALUE;
      },
      device, text);
}

STAND_IN Status cuDeviceGetName(char* name, int size, Device device) {
  return serve(
      __func__, device,
      [&](const CudaCall& call) { return give_text(call.gpu->get<"name">().value_or(""), name, size); }, name);
}

STAND_IN Status cuDeviceGetUuid(UuidBytes* uuid, Device device) {
  return serve(
      __func__, device,
      [&](const CudaCall& call) { return give(uuid, uuid_bytes(call.whole->get<"uuid">().value_or(""))); }, uuid);
}

STAND_IN Status cuDeviceGetUuid_v2(UuidBytes* uuid, Device device) {
  return serve(
      __func__, device,
      [&](const CudaCall& call) { return give(uuid, uuid_bytes(call.gpu->get<"uuid">().value_or(""))); }, uuid);
}

STAND_IN Status cuDeviceGetPCIBusId(char* text, int size, Device device) {
  return serve(
      __func__, device,
      [&](const CudaCall& call) {
        const auto bus = BusId::parse(call.whole->get<"pci.bus_id">().value_or(""));
        return bus ? give_text(bus->text().substr(bus->domain > 0xffff ? 0 : 4), text, size) : ERROR_NOT_SUPPORTED;
      },
      text);
}

STAND_IN Status cuDeviceTotalMem_v2(std::size_t* bytes, Device device) {
  return serve(
      __func__, device,
      [&](const CudaCall& call) {
        const auto usable = call.gpu->get<"memory.total">().map(
            [&](auto total) { return total - call.gpu->template get<"memory.reserved">().value_or(0); });
        const auto total = call.gpu->get<"cuda.total_memory">() ? call.gpu->get<"cuda.total_memory">() : usable;
        return total ? give(bytes, *total) : ERROR_NOT_SUPPORTED;
      },
      bytes);
}

STAND_IN Status cuDeviceGetAttribute(int* value, int attribute, Device device) {
  return serve(
      __func__, device,
      [&](const CudaCall& call) {
        Status refusal = ERROR_INVALID_VALUE;
        for (const AttributeRow& row : attribute_rows()) {
          if (row.attribute != attribute) continue;
          const auto reading = as<std::int64_t>(call.gpu->reading(row.id));
          if (reading) return give(value, *reading);
          if (reading.error() != Reason::driver_too_old) refusal = ERROR_NOT_SUPPORTED;
        }
        const auto implied = implied_attribute(*call.whole, attribute);
        return implied ? give(value, *implied) : refusal;
      },
      value);
}

STAND_IN Status cuDeviceComputeCapability(int* major, int* minor, Device device) {
  const Status status = cuDeviceGetAttribute(major, compute_capability_major, device);
  return status != SUCCESS ? status : cuDeviceGetAttribute(minor, compute_capability_minor, device);
}

// The first version, of 32 bits, which a client gets if it looks the name up without cuda.h.
STAND_IN Status cuDeviceTotalMem(unsigned* bytes, Device device) {
  std::size_t total = 0;
  const Status status = bytes == nullptr ? ERROR_INVALID_VALUE : cuDeviceTotalMem_v2(&total, device);
  return status != SUCCESS ? status : give(bytes, std::min<std::size_t>(total, ~0U));
}

STAND_IN Status cuDeviceCanAccessPeer(int* allowed, Device device, Device peer) {
  return serve(
      __func__, device,
      [&](const CudaCall& call) {
        const CudaCall other("cuDeviceCanAccessPeer", peer);
        if (other.status != SUCCESS) return other.status;
        if (call.whole == other.whole || call.gpu != call.whole || other.gpu != other.whole) return give(allowed, 0);
        const Peer* found = find_peer(*call.gpu, *other.gpu);
        return found != nullptr && found->access ? give(allowed, *found->access) : ERROR_NOT_SUPPORTED;
      },
      allowed);
}

}  // namespace gpuscope::sim
