#pragma once

#include "sources/remote/address.hpp"
#include "sources/source.hpp"

namespace gpuscope::remote {

/// Another host, which every read asks anew. Its machine is named as in its address, which `recording` holds.
class RemoteMachine : public Source {
 public:
  explicit RemoteMachine(Address address) : address_(std::move(address)) {}

  [[nodiscard]] Result<Machine> read(const Request& request, std::chrono::nanoseconds timeout) const override;

 private:
  Address address_;
};

}  // namespace gpuscope::remote
