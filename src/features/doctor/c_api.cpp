#include "capi/boundary.hpp"
#include "features/doctor/report.hpp"

namespace gpuscope::c {
extern "C" {

GPUSCOPE_API gpuscope_status gpuscope_doctor(const gpuscope_system* system, const gpuscope_selection* selection,
                                             int64_t expected_gpus, unsigned flags, gpuscope_health* health,
                                             char** json) {
  return guarded({system, health}, [&] {
    DoctorOptions options{.selection = selection_from(selection), .launch = (flags & GPUSCOPE_LAUNCH) != 0};
    if (expected_gpus >= 0) options.expected.gpus = expected_gpus;
    const DoctorReport report = need(doctor(*system, options));
    static_assert(static_cast<int>(Health::failed) == GPUSCOPE_HEALTH_FAILED &&
                  static_cast<int>(Health::warning) == GPUSCOPE_HEALTH_WARNING);
    *health = static_cast<gpuscope_health>(report.health);
    hand_out(Json(doctor_json(report)).dump(), json);
  });
}

}  // extern "C"
}  // namespace gpuscope::c
