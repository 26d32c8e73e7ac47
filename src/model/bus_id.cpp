#include "model/bus_id.hpp"

#include "base/text.hpp"

namespace gpuscope {

std::optional<BusId> BusId::parse(std::string_view text) {
  const auto halves = split(trim(text), '.');
  auto parts = split(halves.front(), ':');
  if (parts.size() == 2) parts.insert(parts.begin(), "0");
  if (halves.size() != 2 || parts.size() != 3) return std::nullopt;
  parts.push_back(halves.back());

  constexpr std::int64_t largest[] = {0xffffffff, 0xff, 0x1f, 0x7};
  std::uint32_t numbers[4] = {};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto number = parse_integer(parts[i], 16);
    if (!number || *number < 0 || *number > largest[i]) return std::nullopt;
    numbers[i] = static_cast<std::uint32_t>(*number);
  }
  return BusId{numbers[0], numbers[1], numbers[2], numbers[3]};
}

std::string BusId::text() const { return formatted("{:08X}:{:02X}:{:02X}.{:X}", domain, bus, device, function); }

std::string BusId::kernel_text() const { return formatted("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, device, function); }

}  // namespace gpuscope
