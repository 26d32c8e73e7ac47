#include "os/library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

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

void SharedLibrary::prefer_huge_pages() const {
  link_map* map = nullptr;
  if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return;
  const auto advise = [](dl_phdr_info* library, std::size_t /*size*/, void* wanted) {
    if (library->dlpi_addr != static_cast<link_map*>(wanted)->l_addr) return 0;
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
      const std::uintptr_t start = library->dlpi_addr + segment.p_vaddr;
      const std::uintptr_t zeroed = (start + segment.p_filesz + page - 1) / page * page;
      if (segment.p_type != PT_LOAD || zeroed >= start + segment.p_memsz) continue;
      madvise(reinterpret_cast<void*>(zeroed), start + segment.p_memsz - zeroed, MADV_HUGEPAGE);
    }
    return 1;
  };
  dl_iterate_phdr(advise, map);
}

}  // namespace gpuscope::os
