#pragma once

#include <gpuscope/request.hpp>

#include "sources/nvidia/cuda/cuda_source.hpp"
#include "sources/nvidia/nvml/nvml_source.hpp"

namespace gpuscope {

/// The machine that this process runs on. It chooses the cheapest sources that can answer. Safe across threads.
class LiveMachine {
 public:
  explicit LiveMachine(bool let_sleep) : let_sleep_(let_sleep) {}

  /// The GPUs that the selection names and shows, with the fields of the request and of its condition.
  [[nodiscard]] Result<Machine> read(const Request& request, std::chrono::nanoseconds timeout) const;

  [[nodiscard]] const NvmlSource& nvml() const { return nvml_; }

 private:
  struct Order {
    FieldSet fields;
    Lists lists;
    GpuIndices only;
    bool files_suffice;
    os::Deadline deadline;
  };

  [[nodiscard]] Result<Machine> gather(const Order& order) const;
  [[nodiscard]] Result<Machine> ask_drivers(const Order& order) const;
  [[nodiscard]] std::optional<Machine> ask_cuda_alone(const Order& order) const;
  void name_silent_gpus(std::vector<Gpu>& gpus, const Order& order) const;

  bool let_sleep_;
  os::Lane files_lane_;  ///< procfs asks the driver too, and can hang with it
  NvmlSource nvml_;
  CudaSource cuda_;
};

}  // namespace gpuscope
