#pragma once

#include <gpuscope/gpu.hpp>

namespace gpuscope {

/// Replaces the host, users, programs, jobs, pods, serial numbers and UUIDs. The same GPU always gets the same
/// stand-in UUID, so that redacted snapshots can still be compared.
void redact(Machine& machine);

}  // namespace gpuscope
