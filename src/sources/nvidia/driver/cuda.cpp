#include "sources/nvidia/driver/cuda.hpp"

#include "base/text.hpp"

namespace gpuscope::cuda {

Result<Api> load() {
  const auto library = os::SharedLibrary::open(os::DriverLibrary::cuda);
  if (!library) return failure(ErrorKind::no_driver, "no CUDA driver is installed: " + library.error().message);
  return Api{*library};
}

Result<Api> open() {
  auto api = load();
  const Status status = api ? api->cuInit(0) : SUCCESS;
  if (status == SUCCESS) return api;
  Error error = error_for(*api, status, "CUDA does not start");
  if (status == ERROR_NOT_INITIALIZED) error.message += formatted(": {}; {}", forked_cause, forked_cure);
  return failure(error);
}

std::optional<Api> already_open() {
  const auto library = os::SharedLibrary::already_open(os::DriverLibrary::cuda);
  int count = 0;
  if (!library || Function<int*>(library->find("cuDeviceGetCount"))(&count) != SUCCESS) return std::nullopt;
  return Api{*library};
}

os::Worker::Place worker_place() { return already_open() ? os::Worker::Place::thread : os::Worker::Place::child; }

std::optional<std::pair<const char*, const char*>> known_status(Status status) {
  switch (status) {
#define GPUSCOPE_CUDA_STATUS(name, value, meaning) \
  case value: return std::pair("CUDA_" #name, meaning);
#include "model/cuda_statuses.inc"
    default: return std::nullopt;
  }
}

StatusText describe_status(const Api& api, Status status) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (api.cuGetErrorName(status, &name) == SUCCESS && api.cuGetErrorString(status, &meaning) == SUCCESS) {
    return {printable(name), printable(meaning)};
  }
  if (const auto known = known_status(status)) return {known->first, known->second};
  return {formatted("CUDA error {}", status), "unknown to this driver"};
}

Error error_for(const Api& api, Status status, std::string_view attempt) {
  const auto [name, meaning] = describe_status(api, status);
  const auto kind = status == ERROR_NO_DEVICE                ? ErrorKind::no_gpu
                    : status == ERROR_SYSTEM_DRIVER_MISMATCH ? ErrorKind::driver_mismatch
                                                             : ErrorKind::driver_failed;
  return {kind, formatted("{} ({}: {})", attempt, name, meaning), status, name};
}

}  // namespace gpuscope::cuda
