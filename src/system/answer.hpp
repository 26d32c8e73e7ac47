#pragma once

#include "sources/source.hpp"

namespace gpuscope {

/// Reads a source, and takes the steps that are the same for all: health, the condition, warnings, and dropping
/// the lists that were not asked for.
[[nodiscard]] Result<Machine> answer_from(const Source& source, const Request& request,
                                          std::chrono::nanoseconds timeout);

/// Those last steps alone, for a whole machine that has its health already.
[[nodiscard]] Result<Machine> select_from(Machine machine, const Request& request);

/// The request for every GPU, with the fields by which its selection will choose.
[[nodiscard]] Result<Request> unselected(const Request& request);

}  // namespace gpuscope
