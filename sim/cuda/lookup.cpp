// cuGetProcAddress, through which cuda-python and others find every function.
#include "base/contains.hpp"
#include "cuda/call.hpp"

namespace gpuscope::sim {
namespace {

struct Export {
  const char* symbol;
  std::string_view name;
  int since;
};

constexpr Export exports[] = {
#define GPUSCOPE_SERVED(symbol, name, since) {#symbol, name, since},
#define GPUSCOPE_REFUSED GPUSCOPE_SERVED
#include "cuda/functions.inc"
};

// CUdriverProcAddressQueryResult
enum Search { symbol_found, symbol_not_found, version_not_sufficient };

}  // namespace

// Unlike the real driver, it takes a version newer than the simulated one: bindings ask with their own, and a machine
// from an old dump should still play.
STAND_IN Status cuGetProcAddress_v2(const char* name, void** address, int version, std::uint64_t /*flags*/,
                                    int* search) {
  const auto self = os::SharedLibrary::already_open(os::DriverLibrary::cuda);
  if (name == nullptr || address == nullptr || !self) return ERROR_INVALID_VALUE;
  const auto* match =
      std::ranges::find_if(exports, [&](const Export& row) { return row.name == name && row.since <= version; });
  *address = match != std::end(exports) ? self->find(match->symbol) : nullptr;
  const bool is_known = contains(exports, name, &Export::name);
  const Search missed = is_known ? version_not_sufficient : symbol_not_found;
  if (search != nullptr) *search = *address != nullptr ? symbol_found : missed;
  return SUCCESS;
}

STAND_IN Status cuGetProcAddress(const char* name, void** address, int version, std::uint64_t flags) {
  const Status status = cuGetProcAddress_v2(name, address, version, flags, nullptr);
  return status == SUCCESS && *address == nullptr ? ERROR_NOT_FOUND : status;
}

}  // namespace gpuscope::sim
