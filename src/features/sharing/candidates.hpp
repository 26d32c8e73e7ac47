#pragma once

#include <gpuscope/compatibility.hpp>
#include <gpuscope/reserve.hpp>

#include "model/visible_devices.hpp"

namespace gpuscope {

/// Best first.
enum class Availability {
  free,
  shared,    ///< In use, which the options allow
  settling,  ///< Under load with no other sign of use
  busy,
  unfit,  ///< Free, but a reading that may yet change rules it out
  never,  ///< Waiting cannot help
};

/// A GPU or MIG instance, as judged for one request.
struct Candidate {
  Gpu gpu;
  std::string uuid;
  std::string name_for_cuda;  ///< Its entry in CUDA_VISIBLE_DEVICES
  Availability availability = Availability::free;
  std::string reason;

  [[nodiscard]] bool available() const { return availability <= Availability::shared; }
};

/// The settings of the process that asks. Empty for a recording.
struct CallerEnvironment {
  CudaEnvironment cuda;
  JitSettings jit;
};

/// What candidates_in needs to have been read. It selects nothing: an index depends on the GPUs that are left out.
[[nodiscard]] Result<Request> request_for(const PickOptions& wanted, const CallerEnvironment& inherited);

/// Each GPU that the options select, with MIG instances in place of theirs.
[[nodiscard]] Result<std::vector<Candidate>> candidates_in(const Machine& machine, const PickOptions& wanted,
                                                           const CallerEnvironment& inherited);

}  // namespace gpuscope
