// The C API for machines, devices and readings.
#include "base/text.hpp"
#include "capi/boundary.hpp"
#include "model/names.hpp"
#include "model/values.hpp"
#include "os/fork.hpp"
#include "sources/recorded/snapshot.hpp"

namespace gpuscope::c {
namespace {

Device device_named(const System& system, const std::string& reference) {
  auto device = system.find(reference);
  if (!device && device.error().kind == ErrorKind::bad_input) refuse(GPUSCOPE_NO_SUCH_GPU, device.error().message);
  return need(std::move(device));
}

Value value_of(const Device& device, FieldId id) {
  auto reading = need(device.sample({id})).reading(id);
  if (!reading) refuse(reading.error());
  return std::move(*reading);
}

Value value_of(const Device& device, const char* name, Type either, Type other) {
  const FieldId id = field_named(name);
  if (const Type type = describe(id).kind.type; type != either && type != other) {
    refuse(GPUSCOPE_WRONG_TYPE, formatted("{} is of type {}", describe(id).name, name_of(type, type_names)));
  }
  return value_of(device, id);
}

// For the answers in one call. It is never closed, so that they cost little the second time.
const System& shared_system() {
  struct Shared {
    System system = System::live();
  };
  return os::process_wide<Shared>().system;
}

gpuscope_status of_current_device(FieldId id, int64_t* value) {
  return guarded({value}, [&] { *value = std::get<std::int64_t>(value_of(need(shared_system().current()), id)); });
}

}  // namespace

extern "C" {

GPUSCOPE_API gpuscope_status gpuscope_current_threads_per_block(int64_t* threads) {
  return of_current_device(field("cuda.max_threads_per_block"), threads);
}

GPUSCOPE_API gpuscope_status gpuscope_current_shared_memory_per_block(int64_t* bytes) {
  return of_current_device(field("cuda.max_shared_memory_per_block"), bytes);
}

GPUSCOPE_API gpuscope_status gpuscope_current_constant_memory(int64_t* bytes) {
  return of_current_device(field("cuda.total_constant_memory"), bytes);
}

GPUSCOPE_API gpuscope_status gpuscope_meets_capability(int ordinal, int major, int minor, int* meets) {
  return guarded({meets}, [&] {
    const Device device = device_named(shared_system(), formatted("cuda:{}", ordinal));
    *meets = Capability::of(std::get<Version>(value_of(device, field("compute_cap")))) >= Capability{major, minor};
  });
}

GPUSCOPE_API gpuscope_status gpuscope_keep_capable(const int* ordinals, size_t count, int major, int minor, int* kept,
                                                   size_t* kept_count) {
  return guarded({count > 0 ? ordinals : &major, count > 0 ? kept : &major, kept_count}, [&] {
    const Machine machine =
        need(shared_system().read({.fields = {field("compute_cap")}, .selection = {.visible = true}}));
    *kept_count = 0;
    for (const int ordinal : std::span(ordinals, count)) {
      const bool qualifies = std::ranges::any_of(machine.gpus, [&](const Gpu& gpu) {
        const auto capability = gpu.get<"compute_cap">();
        return gpu.get<"cuda.ordinal">() == ordinal && capability &&
               Capability::of(*capability) >= Capability{major, minor};
      });
      if (qualifies) kept[(*kept_count)++] = ordinal;
    }
  });
}

GPUSCOPE_API gpuscope_status gpuscope_open_live(double timeout_seconds, unsigned flags, gpuscope_system** system) {
  return guarded({system}, [&] {
    *system = new gpuscope_system{System::live({duration_of(timeout_seconds), (flags & GPUSCOPE_NO_WAKE) != 0})};
  });
}

GPUSCOPE_API gpuscope_status gpuscope_open_recording(const char* source, gpuscope_system** system) {
  return guarded({source, system}, [&] { *system = new gpuscope_system{need(System::recorded(source))}; });
}

GPUSCOPE_API gpuscope_status gpuscope_open(const char* source, double timeout_seconds, unsigned flags,
                                           gpuscope_system** system) {
  if (source == nullptr) return gpuscope_open_live(timeout_seconds, flags, system);
  return guarded({system}, [&] {
    *system = new gpuscope_system{need(System::recorded(source)).with_timeout(duration_of(timeout_seconds))};
  });
}

GPUSCOPE_API gpuscope_status gpuscope_with_timeout(const gpuscope_system* system, double timeout_seconds,
                                                   gpuscope_system** other) {
  return guarded({system, other},
                 [&] { *other = new gpuscope_system{system->with_timeout(duration_of(timeout_seconds))}; });
}

GPUSCOPE_API void gpuscope_close(gpuscope_system* system) { delete system; }

GPUSCOPE_API gpuscope_status gpuscope_symbol(const gpuscope_system* system, const char* name, void** address) {
  return guarded({system, name, address}, [&] { *address = need(system->symbol(name)); });
}

GPUSCOPE_API gpuscope_status gpuscope_devices(const gpuscope_system* system, const char* where, unsigned flags,
                                              gpuscope_device** devices, size_t room, size_t* count) {
  return guarded({system, count, room > 0 ? static_cast<void*>(devices) : count}, [&] {
    const bool visible = (flags & GPUSCOPE_VISIBLE) != 0 && system->is_live();
    const auto found = need(system->devices({.where = condition_of(where), .visible = visible}));
    *count = found.size();
    if (found.size() > room)
      refuse(GPUSCOPE_SHORT_BUFFER, formatted("there is no room for {}", counted(*count, "GPU")));
    std::ranges::transform(found, devices, [](const Device& device) { return new gpuscope_device{device}; });
  });
}

GPUSCOPE_API gpuscope_status gpuscope_find(const gpuscope_system* system, const char* reference,
                                           gpuscope_device** device) {
  return guarded({system, reference, device}, [&] { *device = new gpuscope_device{device_named(*system, reference)}; });
}

GPUSCOPE_API gpuscope_status gpuscope_current(const gpuscope_system* system, gpuscope_device** device) {
  return guarded({system, device}, [&] { *device = new gpuscope_device{need(system->current())}; });
}

GPUSCOPE_API void gpuscope_device_free(gpuscope_device* device) { delete device; }

GPUSCOPE_API gpuscope_status gpuscope_field_type(const char* field, gpuscope_type* type) {
  return guarded({field, type}, [&] { *type = static_cast<gpuscope_type>(describe(field_named(field)).kind.type); });
}

GPUSCOPE_API gpuscope_status gpuscope_get_integer(const gpuscope_device* device, const char* field, int64_t* value) {
  return guarded({device, field, value}, [&] {
    const Value found = value_of(*device, field, Type::integer, Type::boolean);
    *value = std::holds_alternative<bool>(found) ? std::int64_t{std::get<bool>(found)} : std::get<std::int64_t>(found);
  });
}

GPUSCOPE_API gpuscope_status gpuscope_get_real(const gpuscope_device* device, const char* field, double* value) {
  return guarded({device, field, value},
                 [&] { *value = *number_in(value_of(*device, field, Type::real, Type::integer)); });
}

GPUSCOPE_API gpuscope_status gpuscope_get_text(const gpuscope_device* device, const char* field, char* buffer,
                                               size_t size, size_t* needed) {
  return guarded({device, field, size > 0 ? buffer : field}, [&] {
    const std::string text = to_string(value_of(*device, field_named(field)));
    if (needed != nullptr) *needed = text.size() + 1;
    if (text.size() >= size) refuse(GPUSCOPE_SHORT_BUFFER, formatted("the text needs {} bytes", text.size() + 1));
    buffer[text.copy(buffer, size)] = '\0';
  });
}

GPUSCOPE_API gpuscope_status gpuscope_sample(const gpuscope_device* device, const char* fields,
                                             gpuscope_device** sample) {
  return guarded({device, fields, sample}, [&] {
    const System frozen = System::of({.gpus = {need(device->sample(ids_of(columns_named(fields))))}});
    *sample = new gpuscope_device{need(frozen.devices()).front()};
  });
}

GPUSCOPE_API gpuscope_status gpuscope_describe(const gpuscope_device* device, const char* fields, unsigned flags,
                                               char** json) {
  return guarded({device, fields, json}, [&] {
    const auto ids = ids_of(columns_named(fields));
    const Gpu gpu = need(device->sample(ids, {.instances = true, .processes = true, .fans = true, .owners = true}));
    const auto commands = (flags & GPUSCOPE_FULL_COMMANDS) != 0 ? Commands::with_arguments : Commands::program_only;
    hand_out(gpu_json(gpu, columns_of(ids), commands), json);
  });
}

GPUSCOPE_API gpuscope_status gpuscope_meets(const gpuscope_device* device, const char* condition, int* meets) {
  return guarded({device, condition, meets}, [&] { *meets = need(device->test(condition_of(condition))).met(); });
}

GPUSCOPE_API gpuscope_status gpuscope_can_access(const gpuscope_device* device, const gpuscope_device* peer,
                                                 int* allowed) {
  return guarded({device, peer, allowed}, [&] { *allowed = need(device->can_access(*peer)); });
}

GPUSCOPE_API gpuscope_status gpuscope_nvml_handle(const gpuscope_device* device, void** handle) {
  return guarded({device, handle}, [&] { *handle = need(device->nvml_handle()); });
}

GPUSCOPE_API gpuscope_status gpuscope_cuda_handle(const gpuscope_device* device, int* handle) {
  return guarded({device, handle}, [&] { *handle = need(device->cuda_handle()); });
}

}  // extern "C"
}  // namespace gpuscope::c
