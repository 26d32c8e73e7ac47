#include <gpuscope/diagnosis.hpp>

#include "base/without_throwing.hpp"
#include "health/verdict.hpp"
#include "sources/nvidia/examination.hpp"

namespace gpuscope {

Result<Machine> examine(const Request& request, const Options& options) {
  return without_throwing([&] {
    const bool wants_health = health::is_wanted(request);
    auto machine = examine_live(wants_health ? health::with_inputs(request, health::Depth::full) : request,
                                options.timeout, options.no_wake);
    if (machine && wants_health) health::assess(*machine, request.selection.ignored_findings);
    return machine;
  });
}

}  // namespace gpuscope
