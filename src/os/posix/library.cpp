#include "os/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "base/text.hpp"

namespace gpuscope::os {
namespace {

const char* file_of(DriverLibrary library) {
  return library == DriverLibrary::nvml ? "libnvidia-ml.so.1" : "libcuda.so.1";
}

}  // namespace

Result<SharedLibrary> SharedLibrary::open(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return failure(ErrorKind::no_driver, printable(dlerror()));
  return SharedLibrary(handle);
}

Result<SharedLibrary> SharedLibrary::open(DriverLibrary library) { return open(file_of(library)); }

std::optional<SharedLibrary> SharedLibrary::already_open(DriverLibrary library) {
  void* handle = dlopen(file_of(library), RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? std::optional(SharedLibrary(handle)) : std::nullopt;
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_, symbol); }

std::string SharedLibrary::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

}  // namespace gpuscope::os
