// Finds the CUDA driver's functions, once.
#include "client/lib/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

enum { DRIVER_OUT_OF_MEMORY = 2 };  // CUDA_ERROR_OUT_OF_MEMORY

static struct driver driver;
static struct cleave_error load_error;

// The suffixes are those that cuda.h adds to the plain names.
static const struct symbol {
  const char *name;
  void *member;
} SYMBOLS[] = {
    {"cuInit", (void *)&driver.init},
    {"cuGetErrorString", (void *)&driver.error_text},
    {"cuDeviceGetCount", (void *)&driver.device_count},
    {"cuDeviceGet", (void *)&driver.device_at},
    {"cuDeviceGetUuid_v2", (void *)&driver.device_uuid},
    {"cuDevicePrimaryCtxRetain", (void *)&driver.context_retain},
    {"cuDevicePrimaryCtxRelease_v2", (void *)&driver.context_release},
    {"cuCtxPushCurrent_v2", (void *)&driver.context_push},
    {"cuCtxPopCurrent_v2", (void *)&driver.context_pop},
    {"cuCtxSynchronize", (void *)&driver.context_wait},
    {"cuMemImportFromShareableHandle", (void *)&driver.handle_import},
    {"cuMemRelease", (void *)&driver.handle_release},
    {"cuMemAddressReserve", (void *)&driver.address_reserve},
    {"cuMemAddressFree", (void *)&driver.address_free},
    {"cuMemMap", (void *)&driver.map},
    {"cuMemUnmap", (void *)&driver.unmap},
    {"cuMemSetAccess", (void *)&driver.set_access},
    {"cuMemAlloc_v2", (void *)&driver.memory_allocate},
    {"cuMemFree_v2", (void *)&driver.memory_free},
    {"cuMemcpyDtoDAsync_v2", (void *)&driver.copy},
    {"cuMemcpyDtoH_v2", (void *)&driver.download},
    {"cuStreamSynchronize", (void *)&driver.stream_wait},
    {"cuEventCreate", (void *)&driver.event_create},
    {"cuEventRecord", (void *)&driver.event_record},
    {"cuEventDestroy_v2", (void *)&driver.event_destroy},
};

static void driver_load(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  bool found = library != NULL;
  for (size_t i = 0; found && i < sizeof SYMBOLS / sizeof *SYMBOLS; i++) {
    void *function = dlsym(library, SYMBOLS[i].name);
    memcpy(SYMBOLS[i].member, (void *)&function, sizeof function);
    found = function != NULL;
  }
  if (!found) {
    error_set(&load_error, CLEAVE_ERROR_UNAVAILABLE, "cannot load the CUDA driver: %s", dlerror());
  }
}

const struct driver *driver_open(struct cleave_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, driver_load);
  if (load_error.code != CLEAVE_OK) {
    error_copy(error, &load_error);
    return NULL;
  }
  return driver_check(driver.init(0), "start CUDA in this process", error) ? &driver : NULL;
}

bool driver_check(int result, const char *action, struct cleave_error *error) {
  if (result == 0) return true;
  const char *text = NULL;
  driver.error_text(result, &text);
  return error_set(error,
                   result == DRIVER_OUT_OF_MEMORY ? CLEAVE_ERROR_LIMIT : CLEAVE_ERROR_UNAVAILABLE,
                   "cannot %s: %s (CUDA error %d)", action, text ? text : "no reason", result);
}
