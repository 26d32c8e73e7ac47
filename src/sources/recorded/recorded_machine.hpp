#pragma once

#include "model/selection.hpp"
#include "sources/source.hpp"

namespace gpuscope {

/// A machine that has been read already.
class RecordedMachine : public Source {
 public:
  explicit RecordedMachine(Machine machine) : machine_(std::move(machine)) {}

  [[nodiscard]] Result<Machine> read(const Request& request, std::chrono::nanoseconds /*timeout*/) const override {
    Machine machine = machine_;
    if (auto kept = keep_named(machine, request.selection); !kept) return failure(kept.error());
    // With no GPU left, an installation would say that the driver is dead.
    if (machine.gpus.empty() && !machine_.gpus.empty()) machine.installation = nullptr;
    return machine;
  }

 private:
  Machine machine_;
};

}  // namespace gpuscope
