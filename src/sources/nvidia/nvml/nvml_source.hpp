#pragma once

#include "os/deadline_thread.hpp"
#include "sources/nvidia/nvml/device.hpp"

namespace gpuscope {

/// The GPUs to read in full, by index. Nothing means all.
using GpuIndices = std::optional<std::vector<std::int64_t>>;

/// Without persistence mode, the driver of a large machine takes some 30 s to start, which must not pass for a hang.
/// This much more still fits in the minute that Slurm gives a health check. A timeout below the default is taken as it
/// is.
[[nodiscard]] std::chrono::nanoseconds start_timeout(std::chrono::nanoseconds timeout);

/// All the machine's GPUs through NVML: side by side, and never waiting past a deadline for one that hangs.
class NvmlSource {
 public:
  struct GpuSlot {
    os::DeadlineThread thread;
    nvml::DeviceReader reader;
  };
  struct Driver {
    std::shared_ptr<const nvml::Api> api;
    std::vector<std::shared_ptr<GpuSlot>> slots;  ///< By index
    std::chrono::nanoseconds start_time{};        ///< How long NVML took to start
  };

  [[nodiscard]] bool is_open() const;
  /// 0 until it is open.
  [[nodiscard]] std::chrono::nanoseconds start_time() const;
  /// The first call starts NVML. One that fails can be tried again.
  [[nodiscard]] Result<std::shared_ptr<const Driver>> open(os::Deadline deadline) const;

  /// A Gpu for every index. Those outside `only` hold nothing else.
  [[nodiscard]] static std::vector<Gpu> read(const Driver& driver, const nvml::Question& question,
                                             const GpuIndices& only, os::Deadline deadline);

 private:
  struct Opening {
    os::DeadlineThread thread;
    std::mutex mutex;
    std::shared_ptr<const Driver> driver;

    [[nodiscard]] std::shared_ptr<const Driver> opened() {
      const std::lock_guard lock(mutex);
      return driver;
    }
  };
  std::shared_ptr<Opening> opening_ = std::make_shared<Opening>();
};

}  // namespace gpuscope
