#include "model/visible_devices.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "model/uuid.hpp"
#include "os/environment.hpp"

namespace gpuscope {
namespace {

bool names_a_uuid(std::string_view entry) { return entry.starts_with("GPU-") || entry.starts_with("MIG-"); }

// The driver reads a number as strtoul does, and ignores what follows it.
std::optional<std::size_t> match_index(std::string_view entry, std::size_t count) {
  const std::string text(entry);
  char* end = nullptr;
  const auto index = static_cast<std::uint32_t>(std::strtoull(text.c_str(), &end, 10));
  return end != text.c_str() && index < count ? std::optional<std::size_t>(index) : std::nullopt;
}

// It makes no difference which of the two prefixes stands first, where dashes are, what case the digits have, or what
// follows the last of the 32.
std::optional<std::size_t> match_uuid(std::string_view entry, std::span<const std::string> uuids) {
  const std::string digits = uuid_digits(entry).substr(0, 32);
  if (!names_a_uuid(entry) || digits.empty()) return std::nullopt;
  const auto matches = [&](const std::string& uuid) { return uuid_digits(uuid).starts_with(digits); };
  if (std::ranges::count_if(uuids, matches) != 1) return std::nullopt;
  return std::ranges::find_if(uuids, matches) - uuids.begin();
}

VisibleDevices rejection(std::string fault) { return {{}, true, std::move(fault)}; }

}  // namespace

CudaEnvironment cuda_environment() {
  return {os::environment("CUDA_VISIBLE_DEVICES"), os::environment("CUDA_DEVICE_ORDER")};
}

VisibleDevices visible_devices(const CudaEnvironment& environment, std::span<const std::string> uuids) {
  if (const auto& order = environment.device_order; order && *order != "FASTEST_FIRST" && *order != "PCI_BUS_ID") {
    return rejection(formatted("CUDA_DEVICE_ORDER is {}, neither FASTEST_FIRST nor PCI_BUS_ID", in_quotes(*order)));
  }
  const std::size_t whole_gpus = std::ranges::count_if(uuids, [](auto& uuid) { return !uuid.starts_with("MIG-"); });
  VisibleDevices visible;
  if (!environment.visible_devices) {
    for (std::size_t i = 0; i < whole_gpus; ++i) visible.positions.push_back(i);
    return visible;
  }

  const auto entries = split(*environment.visible_devices, ',');
  // The first entry decides whether all are indices or all are UUIDs.
  const bool by_uuid = names_a_uuid(entries.front());
  for (const auto& entry : entries) {
    const auto position = by_uuid ? match_uuid(entry, uuids) : match_index(entry, whole_gpus);
    if (!position) {
      if (entry.empty() && &entry == &entries.back() && entries.size() > 1) break;
      visible.fault =
          environment.visible_devices->empty()
              ? "CUDA_VISIBLE_DEVICES is empty, which hides every GPU"
              : formatted("the entry {} of CUDA_VISIBLE_DEVICES {}, which ends the list", in_quotes(entry),
                          names_a_uuid(entry) == by_uuid ? "names no single GPU" : "mixes indices and UUIDs");
      break;
    }
    if (std::ranges::count(visible.positions, *position) != 0) {
      return rejection(formatted("CUDA_VISIBLE_DEVICES names {} twice", in_quotes(entry)));
    }
    visible.positions.push_back(*position);
  }
  return visible;
}

}  // namespace gpuscope
