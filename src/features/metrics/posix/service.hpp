#pragma once

#include "features/metrics/posix/site.hpp"

namespace gpuscope::serve {

using Log = void (*)(std::string_view message);

/// Serves the site and keeps a sampling process running for it, until SIGTERM or SIGINT. SIGUSR1 lets go of the
/// driver, and SIGHUP starts afresh. It fails only if it cannot listen, or if the request is wrong.
[[nodiscard]] Result<void> run_service(const std::string& address, const Schedule& schedule, Site& site, Log log);

}  // namespace gpuscope::serve
