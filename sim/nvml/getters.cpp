// The regular calls: each is answered by reading the product's own table backwards.
#include "base/contains.hpp"
#include "nvml/call.hpp"
#include "sources/nvidia/nvml/rows.hpp"

namespace gpuscope::sim {
namespace {

// Where a real driver's answer is not simply the field.
Reading<Value> played_reading(const NvmlCall& call, const Row& row) {
  const Gpu& gpu = *call.gpu;
  const bool is_memory =
      row.call.getter == Getter::nvmlDeviceGetMemoryInfo_v2 || row.call.getter == Getter::nvmlDeviceGetMemoryInfo;
  if (is_memory && gpu.get<"memory.shared_with_host">() == true) return no_reading(Reason::not_supported);
  if (row.id == field("sm.count") && !gpu.is_instance()) return no_reading(Reason::not_supported);
  if (row.call.getter == Getter::nvmlDeviceGetMemoryInfo && row.id == field("memory.used") && gpu.reading(row.id)) {
    return *gpu.get<"memory.used">() + gpu.get<"memory.reserved">().value_or(0);
  }
  if (call.suffers("garbage-name") && row.id == field("name")) return "\xf8\x95\xa0\x81\x8e\x1b[2J\xf8\x91\x80";
  return gpu.reading(row.id);
}

void spoil(const NvmlCall& call, Getter getter, Record& record) {
  if (call.suffers("impossible-numbers") && getter == Getter::nvmlDeviceGetPowerUsage) record.put(3'000'000'000U);
  if (call.suffers("impossible-numbers") && getter == Getter::nvmlDeviceGetUtilizationRates) record.put(7'000U);
  if (call.suffers("all-ones") && getter == Getter::nvmlDeviceGetTemperature) record.put(~0U);
}

/// A call fails only if none of its fields has a value.
Record answer(const NvmlCall& call, const Call& question) {
  Record record;
  std::optional<Reason> reason;
  std::vector<std::pair<const Row*, Value>> values;
  for (const Row& row : nvml::rows()) {
    if (row.call != question) continue;
    const auto reading = played_reading(call, row);
    if (reading) {
      values.emplace_back(&row, *reading);
    } else {
      encode(row, reading, record);
      reason = reason.value_or(reading.error());
    }
  }
  // After the markers for "not available", since two fields may share their bytes.
  for (const auto& [row, value] : values) encode(*row, value, record);
  if (values.empty()) record.status = status_for(reason.value_or(Reason::not_supported));
  spoil(call, question.getter, record);
  return record;
}

Record field_value(const NvmlCall& call, const FieldValue& entry) {
  if (entry.fieldId == FI_DEV_NVLINK_LINK_COUNT && call.gpu->links && !call.gpu->links->empty()) {
    Record count;
    count.put(u64{call.gpu->links->size()});
    return count;
  }
  // The first link has all that a counter of links has counted.
  const Call of_links{Getter::link_values, {entry.fieldId}};
  if (!contains(nvml::rows(), of_links, &Row::call))
    return answer(call, {Getter::field_value, {entry.fieldId, entry.scopeId}});
  return entry.scopeId == 0 ? answer(call, of_links) : Record{.status = ERROR_NOT_SUPPORTED};
}

/// Sorts a getter's parameters into the device, the arguments and the outputs.
struct Parameters {
  struct Output {
    void* address;
    std::size_t size;
    bool versioned;
  };

  template <class Parameter>
  void take(Parameter parameter) {
    if constexpr (std::is_same_v<Parameter, Device>) {
      device = parameter;
    } else if constexpr (std::is_same_v<Parameter, Length>) {
      text_room = static_cast<unsigned>(parameter);
    } else if constexpr (std::is_same_v<Parameter, char*>) {
      outputs.push_back({parameter, 0, false});
    } else if constexpr (std::is_pointer_v<Parameter>) {
      constexpr bool versioned = requires { parameter->version; };
      std::size_t size = sizeof *parameter;
      if constexpr (versioned) {
        const bool is_older_fabric =
            std::is_same_v<Parameter, FabricInfo3*> && parameter != nullptr && parameter->version == fabric_info_v2;
        if (is_older_fabric) size = offsetof(FabricInfo3, healthSummary);
        right_version &=
            parameter == nullptr || is_older_fabric || parameter->version == std::remove_pointer_t<Parameter>().version;
      }
      outputs.push_back({parameter, size, versioned});
    } else {
      question.arguments[argument_count++] = parameter;
    }
  }

  Call question;
  std::size_t argument_count = 0;
  std::optional<Device> device;
  std::vector<Output> outputs;
  unsigned text_room = Record::text_size;
  bool right_version = true;
};

Status serve_getter(std::string_view function, const Parameters& parameters) {
  const NvmlCall call(function, parameters.device);
  if (call.status != SUCCESS) return call.status;
  if (contains(parameters.outputs, nullptr, &Parameters::Output::address)) return ERROR_INVALID_ARGUMENT;
  const bool is_newest_fabric = parameters.question.getter == Getter::nvmlDeviceGetGpuFabricInfoV &&
                                parameters.outputs[0].size == sizeof(FabricInfo3);
  const bool driver_lacks_it =
      is_newest_fabric && call.whole->get<"driver_version">().value_or(Version(580, 0)) < Version(580, 0);
  if (!parameters.right_version || driver_lacks_it) return ERROR_ARGUMENT_VERSION_MISMATCH;
  const Record record = answer(call, parameters.question);
  if (record.status != SUCCESS) return record.status;
  const auto* source = reinterpret_cast<const char*>(record.bytes.data());
  for (const auto& [address, size, versioned] : parameters.outputs) {
    auto* target = static_cast<char*>(address);
    if (size == 0) return copy_text(source, target, parameters.text_room);
    const std::size_t kept = versioned ? sizeof(unsigned) : 0;
    std::memcpy(target + kept, source + kept, size - kept);
    source += Record::stride;
  }
  return SUCCESS;
}

template <class... Given>
Status serve_getter(std::string_view function, Getter getter, Given... given) {
  Parameters parameters{{getter}};
  (parameters.take(given), ...);
  return serve_getter(function, parameters);
}

}  // namespace

// The function list has types alone, so these give one to five parameters their names.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define GPUSCOPE_SIXTH(a, b, c, d, e, sixth, ...) sixth
#define GPUSCOPE_DEFINE(name, parameters, ...) \
  STAND_IN Status name parameters { return serve_getter(#name, Getter::name, __VA_ARGS__); }
#define GPUSCOPE_WITH_1(name, A) GPUSCOPE_DEFINE(name, (A a), a)
#define GPUSCOPE_WITH_2(name, A, B) GPUSCOPE_DEFINE(name, (A a, B b), a, b)
#define GPUSCOPE_WITH_3(name, A, B, C) GPUSCOPE_DEFINE(name, (A a, B b, C c), a, b, c)
#define GPUSCOPE_WITH_4(name, A, B, C, D) GPUSCOPE_DEFINE(name, (A a, B b, C c, D d), a, b, c, d)
#define GPUSCOPE_WITH_5(name, A, B, C, D, E) GPUSCOPE_DEFINE(name, (A a, B b, C c, D d, E e), a, b, c, d, e)
#define GPUSCOPE_NVML_GETTER(name, ...)                                                                               \
  GPUSCOPE_SIXTH(__VA_ARGS__, GPUSCOPE_WITH_5, GPUSCOPE_WITH_4, GPUSCOPE_WITH_3, GPUSCOPE_WITH_2, GPUSCOPE_WITH_1, )( \
      name, __VA_ARGS__)
#define GPUSCOPE_NVML_FUNCTION(name, ...)
#include "sources/nvidia/driver/nvml_functions.inc"
// NOLINTEND(bugprone-macro-parentheses)

STAND_IN Status nvmlDeviceGetFieldValues(Device device, int count, FieldValue* entries) {
  return serve(
      __func__, device,
      [&](const NvmlCall& call) {
        for (FieldValue& entry : std::span(entries, std::max(count, 0))) {
          const Record record = field_value(call, entry);
          entry = {entry.fieldId, entry.scopeId, 0, 0, VALUE_TYPE_UNSIGNED_LONG_LONG, record.status, record.get<u64>()};
        }
        return SUCCESS;
      },
      entries);
}

}  // namespace gpuscope::sim
