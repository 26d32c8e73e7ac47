#pragma once

#include <gpuscope/compatibility.hpp>
#include <gpuscope/reserve.hpp>

#include "model/visible_devices.hpp"

namespace gpuscope {

/// Best first.
enum class Standing {
  free,
  shared,    ///< In use, which the wish allows
  settling,  ///< Under load with no other sign of use
  busy,
  unfit,  ///< Free, but a reading that may yet change rules it out
  never,  ///< Waiting cannot help
};

/// A GPU or MIG instance, as judged for one wish.
struct Candidate {
  Gpu gpu;
  std::string uuid;
  std::string name_for_cuda;  ///< Its entry in CUDA_VISIBLE_DEVICES
  Standing standing = Standing::free;
  std::string reason;

  [[nodiscard]] bool available() const { return standing <= Standing::shared; }
};

/// The settings of the process that asks. Empty for a recording.
struct Inheritance {
  CudaEnvironment cuda;
  JitSettings jit;
};

/// What candidates_in needs to have been read. It selects nothing: an index depends on the GPUs that are left out.
[[nodiscard]] Result<Request> request_for(const Wish& wish, const Inheritance& inherited);

/// Each GPU that the wish selects, with MIG instances in place of theirs.
[[nodiscard]] Result<std::vector<Candidate>> candidates_in(const Machine& machine, const Wish& wish,
                                                           const Inheritance& inherited);

}  // namespace gpuscope
