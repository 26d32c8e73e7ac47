#include <cstdint>
#include <cstdlib>

#include "sources/remote/address.hpp"

// Whatever is accepted can be neither an option of ssh, nor shell text, nor a second line of HTTP.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto address = gpuscope::remote::Address::parse(std::string(data, data + size));
  if (!address) return 0;
  for (const std::string& part : {address->user, address->host, address->path}) {
    if (part.starts_with('-') || part.find_first_of(" \t\r\n'\"`$;&|<>()\\") != std::string::npos) std::abort();
  }
  return 0;
}
