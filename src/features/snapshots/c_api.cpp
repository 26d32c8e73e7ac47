#include "capi/boundary.hpp"

namespace gpuscope::c {
extern "C" {

GPUSCOPE_API gpuscope_status gpuscope_snapshot(const gpuscope_system* system, unsigned flags, char** json) {
  return guarded({system, json}, [&] {
    const SnapshotOptions options{(flags & GPUSCOPE_REDACT) != 0, (flags & GPUSCOPE_FULL_COMMANDS) != 0};
    hand_out(to_snapshot(need(system->read(Request::everything())), options), json);
  });
}

}  // extern "C"
}  // namespace gpuscope::c
