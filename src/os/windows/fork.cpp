// Windows cannot fork.
#include "os/fork.hpp"

namespace gpuscope::os {

unsigned fork_generation() { return 0; }

ForkDelay::ForkDelay() = default;
ForkDelay::~ForkDelay() {}

}  // namespace gpuscope::os
