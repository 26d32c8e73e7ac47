// Starting, and finding devices.
#include "model/bus_id.hpp"
#include "model/names.hpp"
#include "nvml/call.hpp"
#include "nvml/control_device.hpp"

namespace gpuscope::sim {
namespace {

Status give_handle(std::string_view function, std::size_t index, Device* device) {
  const auto play = sim::play();
  // Such a GPU fails only once its handle is used.
  const bool has_handle = play && index < play->machine.gpus.size() && play->faults.has("gpu-unknown-error", index);
  if (has_handle && device != nullptr) return give(device, handle_of(index));
  return serve(function, handle_of(index), [&](const NvmlCall&) { return give(device, handle_of(index)); }, device);
}

Status find_handle(std::string_view function, FieldId id, const std::string& wanted, Device* device) {
  return serve(
      function, {},
      [&](const NvmlCall& call) {
        const auto& gpus = call.play->machine.gpus;
        for (std::size_t index = 0; index < gpus.size(); ++index) {
          if (gpus[index].reading(id) == Value(wanted)) return give_handle(function, index, device);
          for (std::size_t part = 0; part < gpus[index].instances.size(); ++part) {
            if (gpus[index].instances[part].reading(id) == Value(wanted)) return give(device, handle_of(index, part));
          }
        }
        return ERROR_NOT_FOUND;
      },
      device);
}

}  // namespace

STAND_IN int gpuscopeSimulated() { return 1; }

STAND_IN Status nvmlInit_v2() {
  const auto play = sim::play();
  if (!play || play->faults.leave_no_driver()) return ERROR_DRIVER_NOT_LOADED;
  if (!play->admit(__func__, {})) return ERROR_UNKNOWN;
  if (play->faults.has("version-mismatch")) return ERROR_LIB_RM_VERSION_MISMATCH;
  if (const Status status = play->start_as_recorded(&Installation::nvml); status != SUCCESS) return status;
  if (!keeps_control_device()) return ERROR_OPERATING_SYSTEM;
  ++nvml_users();
  return SUCCESS;
}

STAND_IN Status nvmlInit() { return nvmlInit_v2(); }

STAND_IN Status nvmlInitWithFlags(unsigned /*flags*/) { return nvmlInit_v2(); }

STAND_IN Status nvmlShutdown() {
  return serve(__func__, {}, [](const NvmlCall&) {
    if (--nvml_users() == 0) close_control_device();
    return SUCCESS;
  });
}

STAND_IN const char* nvmlErrorString(Status status) {
  switch (status) {
    case SUCCESS: return "Success";
    case ERROR_UNINITIALIZED: return "Uninitialized";
    case ERROR_INVALID_ARGUMENT: return "Invalid Argument";
    case ERROR_NOT_FOUND: return "Not Found";
    case ERROR_INSUFFICIENT_SIZE: return "Insufficient Size";
    case ERROR_FUNCTION_NOT_FOUND: return "Function Not Found";
    case ERROR_NOT_SUPPORTED: return "Not Supported";
    case ERROR_NO_PERMISSION: return "Insufficient Permissions";
    case ERROR_DRIVER_NOT_LOADED: return "Driver Not Loaded";
    case ERROR_GPU_IS_LOST: return "GPU is lost";
    case ERROR_LIB_RM_VERSION_MISMATCH: return "Driver/library version mismatch";
    default: return "Unknown Error";
  }
}

STAND_IN Status nvmlSystemGetNVMLVersion(char* text, unsigned size) {
  return serve(
      __func__, {},
      [&](const NvmlCall& call) {
        const auto cuda = call.gpu->get<"cuda_version">().value_or(Version());
        return copy_text(
            std::to_string(cuda.part(0)) + '.' + call.gpu->get<"driver_version">().value_or(Version()).text(), text,
            size);
      },
      text);
}

STAND_IN Status nvmlDeviceGetCount_v2(unsigned* count) {
  return serve(
      __func__, {}, [&](const NvmlCall& call) { return give(count, call.play->counted_gpus().size()); }, count);
}

STAND_IN Status nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  const auto play = sim::play();
  if (!play || nvml_users() == 0) return ERROR_UNINITIALIZED;
  const auto positions = play->counted_gpus();
  return index < positions.size() ? give_handle(__func__, positions[index], device) : ERROR_INVALID_ARGUMENT;
}

STAND_IN Status nvmlDeviceGetHandleBySerial(const char* serial, Device* device) {
  return serial == nullptr ? ERROR_INVALID_ARGUMENT : find_handle(__func__, field("serial"), serial, device);
}

STAND_IN Status nvmlDeviceGetHandleByUUID(const char* uuid, Device* device) {
  return uuid == nullptr ? ERROR_INVALID_ARGUMENT : find_handle(__func__, field("uuid"), uuid, device);
}

STAND_IN Status nvmlDeviceGetHandleByPciBusId_v2(const char* text, Device* device) {
  const auto bus = BusId::parse(text != nullptr ? text : "");
  return bus ? find_handle(__func__, field("pci.bus_id"), bus->text(), device) : ERROR_INVALID_ARGUMENT;
}

STAND_IN Status nvmlDeviceGetIndex(Device device, unsigned* index) {
  return serve(
      __func__, device,
      [&](const NvmlCall& call) {
        const auto positions = call.play->counted_gpus();
        return give(index, call.gpu->get<"mig.index">().value_or(std::ranges::find(positions, *call.index) -
                                                                 positions.begin()));
      },
      index);
}

STAND_IN Status nvmlDeviceGetMaxMigDeviceCount(Device device, unsigned* count) {
  return serve(
      __func__, device, [&](const NvmlCall& call) { return give(count, call.gpu->instances.empty() ? 0 : 7); }, count);
}

STAND_IN Status nvmlDeviceGetMigDeviceHandleByIndex(Device device, unsigned slot, Device* instance) {
  return serve(
      __func__, device,
      [&](const NvmlCall& call) {
        const auto& parts = call.gpu->instances;
        const auto found =
            std::ranges::find_if(parts, [&](const Gpu& part) { return part.get<"mig.index">() == slot; });
        return found == parts.end() ? ERROR_NOT_FOUND : give(instance, handle_of(*call.index, found - parts.begin()));
      },
      instance);
}

STAND_IN Status nvmlDeviceIsMigDeviceHandle(Device device, unsigned* answer) {
  return serve(__func__, device, [&](const NvmlCall& call) { return give(answer, call.gpu != call.whole); }, answer);
}

STAND_IN Status nvmlDeviceGetDeviceHandleFromMigDeviceHandle(Device instance, Device* device) {
  return serve(
      __func__, instance,
      [&](const NvmlCall& call) {
        return call.gpu == call.whole ? ERROR_INVALID_ARGUMENT : give(device, handle_of(*call.index));
      },
      device);
}

}  // namespace gpuscope::sim
