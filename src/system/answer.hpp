#pragma once

#include "sources/source.hpp"

namespace gpuscope {

/// Reads a source, and takes the steps that are the same for all: health, the condition, warnings, and dropping
/// the lists that were not asked for.
[[nodiscard]] Result<Machine> answer_from(const Source& source, const Request& request,
                                          std::chrono::nanoseconds timeout);

}  // namespace gpuscope
