#pragma once

#include "features/compatibility/packages/installation.hpp"

namespace gpuscope::packages {

/// Adds the CUDA libraries and symbols that a loaded file lacks to its problems, or to its note if it can do without.
void find_library_problems(File& file, Installation& installation);

}  // namespace gpuscope::packages
