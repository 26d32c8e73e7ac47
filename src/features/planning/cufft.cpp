#include "features/planning/cufft.hpp"

#include "base/text.hpp"
#include "os/environment.hpp"

namespace gpuscope::cufft {

Result<Api> load(int cuda_major) {
  // Unlike the driver, cuFFT is part of a toolkit, which is seldom on the library path.
  std::vector<std::string> folders{""};
  for (const auto& toolkit : {os::environment("CUDA_HOME"), os::environment("CUDA_PATH"), {"/usr/local/cuda"}}) {
    if (toolkit.value_or("").empty()) continue;
    for (const char* folder : {"/lib64/", "/lib/", "/bin/x64/", "/bin/"}) folders.push_back(*toolkit + folder);
  }
  for (const std::string& folder : folders) {
    // CUDA 13 has cuFFT 12, and CUDA 12 has 11. Both 11 and 10 have 10.
    for (int version = std::max(cuda_major - 1, 10); version >= 10; --version) {
      for (const auto& name : {formatted("libcufft.so.{}", version), formatted("cufft64_{}.dll", version)}) {
        if (const auto library = os::SharedLibrary::open(folder + name)) return Api{*library};
      }
    }
  }
  return failure(ErrorKind::no_driver, "no cuFFT for this driver is on the library path or under CUDA_HOME");
}

Error error_for(Status status) {
  std::string_view why;
  if (status == ALLOC_FAILED) why = ": out of memory";
  if (status == INVALID_SIZE) why = ": it does not support this size";
  return {ErrorKind::driver_failed, formatted("cuFFT cannot make the plan{} (status {})", why, status), status};
}

}  // namespace gpuscope::cufft
