#pragma once

#include <gpuscope/request.hpp>

#include "os/fork.hpp"
#include "sources/nvidia/cuda/cuda_source.hpp"
#include "sources/nvidia/kernel/survey.hpp"
#include "sources/nvidia/nvml/nvml_source.hpp"
#include "sources/source.hpp"

namespace gpuscope {

/// The machine that this process runs on. It chooses the cheapest sources that can answer.
class LiveMachine : public Source {
 public:
  explicit LiveMachine(bool let_sleep) : let_sleep_(let_sleep) {}

  /// If `health` is among the fields, also all of the installation that can be told without starting CUDA.
  [[nodiscard]] Result<Machine> read(const Request& request, std::chrono::nanoseconds timeout) const override;
  [[nodiscard]] bool is_live() const override { return true; }

  [[nodiscard]] const NvmlSource& nvml() const { return drivers_->nvml; }
  [[nodiscard]] const CudaSource& cuda() const { return drivers_->cuda; }

 private:
  struct DriverPlan {
    FieldSet fields;
    Lists lists;
    GpuIndices only;
    bool files_suffice;
    std::chrono::nanoseconds timeout;
    std::chrono::nanoseconds max_age{};
  };

  [[nodiscard]] Result<Machine> read_selected(const Request& request, std::chrono::nanoseconds timeout) const;
  [[nodiscard]] Installation completed(Installation installation, const Machine& machine) const;
  [[nodiscard]] Result<Machine> read_planned(const DriverPlan& plan) const;
  [[nodiscard]] Result<Machine> ask_drivers(const DriverPlan& plan) const;
  [[nodiscard]] std::optional<Machine> ask_cuda_alone(const DriverPlan& plan) const;
  void identify_failed_gpus(std::vector<Gpu>& gpus, os::Deadline deadline) const;

  struct Drivers {
    os::DeadlineThread files_thread;  ///< procfs asks the driver too, and can hang with it
    NvmlSource nvml;
    CudaSource cuda;
    std::shared_ptr<kernel::Surveyor> surveyor = std::make_shared<kernel::Surveyor>();
  };

  bool let_sleep_;
  os::PerProcess<Drivers> drivers_;  ///< In a forked child NVML is uninitialised, and has to be started again
};

}  // namespace gpuscope
