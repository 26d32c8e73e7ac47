/* Written against release 0.1, and never to be changed. It runs on the played machine "h100x8".
 * It declares what it uses as that release's header did, so it stands for a binary that is already installed. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "../../check.h"

#ifdef WITH_HEADER
#include <gpuscope/gpuscope.h>
#else
typedef int gpuscope_status, gpuscope_type, gpuscope_verdict;
typedef struct gpuscope_system gpuscope_system;
typedef struct gpuscope_device gpuscope_device;
typedef struct gpuscope_reservation gpuscope_reservation;
#endif

const char* gpuscope_last_error(void);
void gpuscope_free(char*);
gpuscope_status gpuscope_current_threads_per_block(int64_t*);
gpuscope_status gpuscope_meets_capability(int, int, int, int*);
gpuscope_status gpuscope_open_live(double, unsigned, gpuscope_system**);
gpuscope_status gpuscope_open_recording(const char*, gpuscope_system**);
gpuscope_status gpuscope_open_targets(const char*, gpuscope_system**);
void gpuscope_close(gpuscope_system*);
gpuscope_status gpuscope_snapshot(const gpuscope_system*, unsigned, char**);
gpuscope_status gpuscope_devices(const gpuscope_system*, const char*, unsigned, gpuscope_device**, size_t, size_t*);
gpuscope_status gpuscope_find(const gpuscope_system*, const char*, gpuscope_device**);
void gpuscope_device_free(gpuscope_device*);
gpuscope_status gpuscope_field_type(const char*, gpuscope_type*);
gpuscope_status gpuscope_get_integer(const gpuscope_device*, const char*, int64_t*);
gpuscope_status gpuscope_get_real(const gpuscope_device*, const char*, double*);
gpuscope_status gpuscope_get_text(const gpuscope_device*, const char*, char*, size_t, size_t*);
gpuscope_status gpuscope_meets(const gpuscope_device*, const char*, int*);
gpuscope_status gpuscope_inspect(const char* const*, size_t, char**);
gpuscope_status gpuscope_check(const gpuscope_system*, const char* const*, size_t, const char*, const char*, unsigned,
                               gpuscope_verdict*, char**);
gpuscope_status gpuscope_arch(const gpuscope_system*, const char*, unsigned, char**);
gpuscope_status gpuscope_plan_occupancy(const gpuscope_device*, int64_t, int64_t, int64_t, int*, char**);
gpuscope_status gpuscope_pick(const gpuscope_system*, size_t, const char*, unsigned, char**);
gpuscope_status gpuscope_reserve(const gpuscope_system*, size_t, const char*, unsigned, double,
                                 int (*)(const char*, void*), void*, gpuscope_reservation**);
const char* gpuscope_reservation_devices(const gpuscope_reservation*);
void gpuscope_reservation_free(gpuscope_reservation*);

/* The numbers that such a binary holds. */
enum { ok = 0, bad_input = 1, no_match = 7, no_reading = 9, short_buffer = 11, unknown_field = 12, no_such_gpu = 14 };
enum { real_type = 2, runs = 1, fails = 3, visible_flag = 2, redact_flag = 4, ptx_flag = 32 };

static void reads(const gpuscope_system* machine) {
  gpuscope_device* gpu = NULL;
  gpuscope_type type;
  char name[64];
  size_t count = 0;
  int64_t number = 0;
  double watts = 0;
  int answer = 0;
  CHECK((int)gpuscope_devices(machine, "cc>=9", visible_flag, NULL, 0, &count) == short_buffer && count == 8);
  CHECK((int)gpuscope_find(machine, "8", &gpu) == no_such_gpu);
  CHECK((int)gpuscope_find(machine, "5", &gpu) == ok);
  CHECK((int)gpuscope_get_integer(gpu, "temperature.gpu", &number) == ok && number == 35);
  CHECK((int)gpuscope_get_real(gpu, "power.limit", &watts) == ok && watts == 700);
  CHECK((int)gpuscope_get_text(gpu, "name", name, sizeof name, NULL) == ok && !strcmp(name, "NVIDIA H100 80GB HBM3"));
  CHECK((int)gpuscope_get_integer(gpu, "fan.speed", &number) == no_reading);
  CHECK(!strcmp(gpuscope_last_error(), "not supported"));
  CHECK((int)gpuscope_get_integer(gpu, "no.such.field", &number) == unknown_field);
  CHECK((int)gpuscope_field_type("power.draw", &type) == ok && (int)type == real_type);
  CHECK((int)gpuscope_meets(gpu, "memory.total>=80GB", &answer) == ok && answer);
  CHECK((int)gpuscope_plan_occupancy(gpu, 256, 32, 0, &answer, NULL) == ok && answer == 8);
  CHECK((int)gpuscope_meets_capability(0, 9, 0, &answer) == ok && answer);
  CHECK((int)gpuscope_current_threads_per_block(&number) == ok && number == 1024);
  gpuscope_device_free(gpu);
}

static void judges(const gpuscope_system* machine, const char* sm_90_image) {
  gpuscope_system* ampere = NULL;
  gpuscope_verdict verdict;
  char* text = NULL;
  CHECK((int)gpuscope_check(machine, &sm_90_image, 1, "cc>=9", "13.0", 0, &verdict, NULL) == ok && verdict == runs);
  CHECK((int)gpuscope_open_targets("sm_80", &ampere) == ok);
  CHECK((int)gpuscope_check(ampere, &sm_90_image, 1, NULL, NULL, 0, &verdict, NULL) == ok && verdict == fails);
  CHECK((int)gpuscope_arch(ampere, "torch", ptx_flag, &text) == ok && !strcmp(text, "8.0+PTX"));
  gpuscope_free(text);
  CHECK((int)gpuscope_inspect(&sm_90_image, 1, &text) == ok && strstr(text, "\"sm_90\""));
  gpuscope_free(text);
  gpuscope_close(ampere);
}

static void shares(const gpuscope_system* machine) {
  gpuscope_reservation* held = NULL;
  char* text = NULL;
  CHECK((int)gpuscope_reserve(machine, 7, NULL, 0, 0, NULL, NULL, &held) == ok);
  CHECK((int)gpuscope_pick(machine, 2, NULL, 0, &text) == no_match);
  CHECK((int)gpuscope_pick(machine, 1, NULL, 0, &text) == ok && !strstr(gpuscope_reservation_devices(held), text));
  gpuscope_free(text);
  gpuscope_reservation_free(held);
}

int main(int count, char** arguments) {
  gpuscope_system* machine = NULL;
  char* json = NULL;
  CHECK(count == 2);
  CHECK((int)gpuscope_open_recording("no such machine", &machine) == bad_input);
  CHECK((int)gpuscope_open_live(60, 0, &machine) == ok);
  judges(machine, arguments[1]);
  shares(machine);
  reads(machine);
  CHECK((int)gpuscope_snapshot(machine, redact_flag, &json) == ok && strstr(json, "\"host-"));
  gpuscope_free(json);
  gpuscope_close(machine);
  return 0;
}
