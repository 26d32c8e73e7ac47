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
    return keep_named(machine, request.selection).map([&] { return std::move(machine); });
  }

 private:
  Machine machine_;
};

}  // namespace gpuscope
