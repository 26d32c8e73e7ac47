#pragma once

#include <gpuscope/request.hpp>

namespace gpuscope::serve {

/// The request, with the changing readings that the page, and a gpuscope that reads /snapshot, need beside the metrics.
[[nodiscard]] Request with_snapshot_inputs(Request request);

}  // namespace gpuscope::serve
