#include "kernels/cuda/nvidia.h"

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

// From cuda.h, which a build with no toolkit lacks.
enum { COMPUTE_MODE = 20, CAPABILITY_MAJOR = 75, EXCLUSIVE_PROCESS = 3, NOT_FOUND = 500 };

enum { OLDEST_CAPABILITY = 8, INTERFACE = 12000, MAJOR = 1000 };

#define CALL(driver, name, parameters, ...) ((int(*) parameters)dlsym(driver, #name))(__VA_ARGS__)

// A runtime works with any driver of its major version.
static bool nvidia_start(void *driver, int runtime, struct failure *failure) {
  int version = 0;
  CALL(driver, cuDriverGetVersion, (int *), &version);
  if (version / MAJOR < runtime / MAJOR) {
    return fail(failure, FAILURE_UNAVAILABLE,
                "cannot use a GPU: the NVIDIA driver is too old: it is for CUDA %d.%d, and this "
                "build needs one for CUDA %d",
                version / MAJOR, version % MAJOR / 10, runtime / MAJOR);
  }
  int error = CALL(driver, cuInit, (unsigned), 0);
  if (!error) return true;
  const char *text = NULL;
  CALL(driver, cuGetErrorString, (int, const char **), error, &text);
  return fail(failure, FAILURE_UNAVAILABLE, "cannot use a GPU: %s (CUDA error %d)",
              text ? text : "the driver does not start", error);
}

void *nvidia_open(const char *library, int runtime, struct failure *failure) {
  void *driver = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (!driver) {
    fail(failure, FAILURE_UNAVAILABLE, "cannot use a GPU: no NVIDIA driver: %s", dlerror());
    return NULL;
  }
  if (nvidia_start(driver, runtime, failure)) return driver;
  dlclose(driver);
  return NULL;
}

int nvidia_count_cards(void *driver) {
  int count = 0;
  return CALL(driver, cuDeviceGetCount, (int *), &count) == 0 ? count : 0;
}

// -1 if there is no such card.
static int card_attribute(void *driver, int device, int attribute) {
  int card, value;
  bool is_known =
      CALL(driver, cuDeviceGet, (int *, int), &card, device) == 0 &&
      CALL(driver, cuDeviceGetAttribute, (int *, int, int), &value, attribute, card) == 0;
  return is_known ? value : -1;
}

bool nvidia_vet_card(void *driver, int device, struct failure *failure) {
  int capability = card_attribute(driver, device, CAPABILITY_MAJOR);
  if (capability < 0)
    return fail(failure, FAILURE_UNAVAILABLE, "cannot use a GPU: there is no card %d", device);
  return capability >= OLDEST_CAPABILITY ||
         fail(failure, FAILURE_UNAVAILABLE,
              "cannot use a GPU: card %d has compute capability %d.x, and %d.0 is the least",
              device, capability, OLDEST_CAPABILITY);
}

bool nvidia_card_is_exclusive(void *driver, int device) {
  return card_attribute(driver, device, COMPUTE_MODE) == EXCLUSIVE_PROCESS;
}

int nvidia_find(void *driver, const char *name, void **function) {
  int error = CALL(driver, cuGetProcAddress_v2, (const char *, void **, int, uint64_t, void *),
                   name, function, INTERFACE, 0, NULL);
  return error ? error : *function ? 0 : NOT_FOUND;
}
