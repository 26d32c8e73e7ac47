/* A libcuda and libcufft that do no work, but log each call and answer the test launch and the FFT plans.
   FAKE_FAIL names a call that fails on the first of the two GPUs. The work areas are made up. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int current, launched, allocates = 1;

static int called(const char* name) {
  FILE* log = fopen(getenv("FAKE_LOG"), "a");
  fprintf(log, "%s\n", name);
  fclose(log);
  return current == 0 && strcmp(name, getenv("FAKE_FAIL")) == 0 ? 2 : 0;
}

#define PLAIN(name) \
  int name(void) { return called(#name); }
PLAIN(cuCtxPushCurrent_v2)
PLAIN(cuCtxPopCurrent_v2)
PLAIN(cuDevicePrimaryCtxRelease_v2)
PLAIN(cuModuleLoadData)
PLAIN(cuModuleUnload)
PLAIN(cuModuleGetFunction)
PLAIN(cuMemAlloc_v2)
PLAIN(cuMemFree_v2)
PLAIN(cuCtxSynchronize)
PLAIN(cufftCreate)
PLAIN(cufftDestroy)

int cuInit(void) { return 0; }
int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGetCount(int* count) { return *count = 2, 0; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, 0; }
int cuDeviceGetUuid_v2(char* uuid, int device) { return memset(uuid, 0x11 * (device + 1), 16), 0; }
int cuDevicePrimaryCtxRetain(void* context, int device) { return current = device, called(__func__); }
int cuLaunchKernel(void) { return launched = called("silently") == 0, called(__func__); }
int cuMemcpyDtoH_v2(unsigned* result) { return *result = launched ? 42 : 0, called(__func__); }
int cufftSetAutoAllocation(int plan, int on) { return allocates = on, 0; }

int cufftMakePlanMany64(int plan, int rank, long long* n, void* in, long long in_step, long long in_gap, void* out,
                        long long out_step, long long out_gap, int type, long long batch, size_t* bytes) {
  *bytes = n[0] * n[1] * batch * (type == 0x2a ? 1 : 2);
  return allocates || rank != 2 ? 4 : called(__func__);
}
