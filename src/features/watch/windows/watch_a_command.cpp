#include "base/text.hpp"
#include "features/watch/sample_log.hpp"

namespace gpuscope::cli {

int watch_a_command(const Arguments& /*arguments*/) { fail(bad_input("watch can run a command only on Linux")); }

}  // namespace gpuscope::cli
