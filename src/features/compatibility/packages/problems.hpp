#pragma once

#include "features/compatibility/packages/uses.hpp"

namespace gpuscope::packages {

/// Adds to the files that are loaded, and to their packages, what would keep them from working on any GPU.
void find_problems(Installation& installation, Reach reach);

/// Of an image as a whole.
[[nodiscard]] std::vector<Problem> problems_of_image(const containers::Tree& image, Reach reach);

}  // namespace gpuscope::packages
