#pragma once

#include "model/installation.hpp"

// The part of an Installation that the kernel tells, with no driver library.
namespace gpuscope::kernel {

/// The cards, the module, its device nodes and the log. The driver is not asked, so this cannot hang.
[[nodiscard]] Installation survey();
/// Adds each card's own node. This reads the driver's files, which can hang with it.
[[nodiscard]] std::vector<Card> with_nodes(std::vector<Card> cards);

/// The Xid errors of the last day in the records of /dev/kmsg.
[[nodiscard]] std::vector<Xid> parse_xids(std::string_view log, std::int64_t uptime_seconds);

}  // namespace gpuscope::kernel
