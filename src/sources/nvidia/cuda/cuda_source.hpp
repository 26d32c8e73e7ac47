#pragma once

#include <gpuscope/gpu.hpp>
#include <mutex>

#include "model/field_set.hpp"
#include "model/visible_devices.hpp"
#include "os/deadline_thread.hpp"
#include "sources/nvidia/driver/cuda.hpp"

namespace gpuscope {

/// The devices that CUDA shows this process, by ordinal. It never creates a context.
class CudaSource {
 public:
  struct Question {
    FieldSet fields;  ///< Beyond the ordinal, UUID, bus id and cuda::second_opinions, which are always read
    bool peer_access = false;
    bool in_this_process = false;  ///< Otherwise a child is asked, unless this process has started CUDA already
  };
  /// The origin and the GPUs. If the environment hides them all, there are none.
  using Answer = Result<Machine>;

  /// Returns at once, so that CUDA's slow start overlaps other work. Call the result to wait.
  [[nodiscard]] std::function<Answer()> ask(const Question& question, os::Deadline deadline) const;

  /// Loads CUDA and calls cuInit in this process.
  [[nodiscard]] Result<cuda::Api> open(os::Deadline deadline) const;
  /// The CUdevice of an ordinal. It opens CUDA too.
  [[nodiscard]] Result<cuda::Device> handle(int ordinal, os::Deadline deadline) const;

 private:
  /// What a child said, so that a sampler forks once. CUDA's answers do not change while its environment does not.
  struct Cache {
    std::mutex mutex;
    CudaEnvironment environment;
    bool peer_access = false;
    std::optional<Machine> machine;
  };

  [[nodiscard]] Answer ask_child(const Question& question, os::Deadline deadline) const;

  os::DeadlineThread thread_;
  std::shared_ptr<Cache> cache_ = std::make_shared<Cache>();
};

/// Starts CUDA on this thread, with no deadline. It is for the job of a Worker.
[[nodiscard]] CudaSource::Answer read_cuda(const CudaSource::Question& question);

}  // namespace gpuscope
