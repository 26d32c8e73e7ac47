// The C API for picking and reserving.
#include <gpuscope/reserve.hpp>

#include "capi/boundary.hpp"
#include "sources/recorded/snapshot.hpp"

struct gpuscope_reservation : gpuscope::Reservation {};

namespace gpuscope::c {
namespace {

PickOptions pick_options_from(const gpuscope_pick_options& options) {
  PickOptions wanted{.count = options.count,
                     .selection = selection_from(&options.selection),
                     .share = (options.flags & GPUSCOPE_SHARE) != 0};
  if (options.memory != 0) wanted.memory = options.memory;
  if (options.allowed != nullptr) wanted.allowed = options.allowed;
  return wanted;
}

Json holders_or_null(const Reading<std::vector<Holder>>& holders) {
  return holders ? Json(json_array(*holders, holder_json)) : Json();
}

}  // namespace

extern "C" {

GPUSCOPE_API gpuscope_status gpuscope_pick_with(const gpuscope_system* system, const gpuscope_pick_options* options,
                                                char** visible_devices) {
  return guarded({system, options, visible_devices},
                 [&] { hand_out(need(pick(*system, pick_options_from(*options))).visible_devices, visible_devices); });
}

GPUSCOPE_API gpuscope_status gpuscope_reserve_with(const gpuscope_system* system, const gpuscope_pick_options* options,
                                                   double wait_seconds, gpuscope_waiting waiting, void* context,
                                                   gpuscope_reservation** reservation) {
  return guarded({system, options, reservation}, [&] {
    const WaitOptions wait{
        wait_seconds < 0 ? WaitOptions::unlimited : duration_of(wait_seconds),
        [&](const std::string& obstacles) { return waiting == nullptr || waiting(obstacles.c_str(), context) != 0; }};
    *reservation = new gpuscope_reservation{need(reserve(*system, pick_options_from(*options), wait))};
  });
}

GPUSCOPE_API gpuscope_status gpuscope_pick(const gpuscope_system* system, size_t count, const char* where,
                                           unsigned flags, char** visible_devices) {
  const gpuscope_pick_options options{.count = count, .selection = {.where = where}, .flags = flags};
  return gpuscope_pick_with(system, &options, visible_devices);
}

GPUSCOPE_API gpuscope_status gpuscope_reserve(const gpuscope_system* system, size_t count, const char* where,
                                              unsigned flags, double wait_seconds, gpuscope_waiting waiting,
                                              void* context, gpuscope_reservation** reservation) {
  const gpuscope_pick_options options{.count = count, .selection = {.where = where}, .flags = flags};
  return gpuscope_reserve_with(system, &options, wait_seconds, waiting, context, reservation);
}

GPUSCOPE_API int gpuscope_wait_while_set(const char* /*obstacles*/, void* context) {
  return context != nullptr ? *static_cast<const volatile int*>(context) : 0;
}

GPUSCOPE_API const char* gpuscope_reservation_devices(const gpuscope_reservation* reservation) {
  return reservation != nullptr ? reservation->choice().visible_devices.c_str() : nullptr;
}

GPUSCOPE_API void gpuscope_reservation_free(gpuscope_reservation* reservation) { delete reservation; }

GPUSCOPE_API gpuscope_status gpuscope_reservations(const gpuscope_system* system, char** json) {
  return guarded({system, json}, [&] {
    const Machine machine = need(system->read({.lists = {.reservations = true}}));
    hand_out(Json::Object{{"reservations", holders_or_null(machine.reservations)},
                          {"waiting", holders_or_null(machine.waiting)}},
             json);
  });
}

}  // extern "C"
}  // namespace gpuscope::c
