// The C API for picking and reserving.
#include <gpuscope/reserve.hpp>

#include "capi/boundary.hpp"

struct gpuscope_reservation : gpuscope::Reservation {};

namespace gpuscope::c {
namespace {

PickOptions pick_options_from(std::size_t count, const char* where, unsigned flags) {
  return {.count = count, .selection = {.where = condition_of(where)}, .share = (flags & GPUSCOPE_SHARE) != 0};
}

}  // namespace

extern "C" {

GPUSCOPE_API gpuscope_status gpuscope_pick(const gpuscope_system* system, size_t count, const char* where,
                                           unsigned flags, char** visible_devices) {
  return guarded({system, visible_devices}, [&] {
    hand_out(need(pick(*system, pick_options_from(count, where, flags))).visible_devices, visible_devices);
  });
}

GPUSCOPE_API gpuscope_status gpuscope_reserve(const gpuscope_system* system, size_t count, const char* where,
                                              unsigned flags, double wait_seconds, gpuscope_waiting waiting,
                                              void* context, gpuscope_reservation** reservation) {
  return guarded({system, reservation}, [&] {
    const WaitOptions wait{
        wait_seconds < 0 ? WaitOptions::unlimited : duration_of(wait_seconds),
        [&](const std::string& obstacles) { return waiting == nullptr || waiting(obstacles.c_str(), context) != 0; }};
    *reservation = new gpuscope_reservation{need(reserve(*system, pick_options_from(count, where, flags), wait))};
  });
}

GPUSCOPE_API const char* gpuscope_reservation_devices(const gpuscope_reservation* reservation) {
  return reservation != nullptr ? reservation->choice().visible_devices.c_str() : nullptr;
}

GPUSCOPE_API void gpuscope_reservation_free(gpuscope_reservation* reservation) { delete reservation; }

}  // extern "C"
}  // namespace gpuscope::c
