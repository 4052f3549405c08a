// The few calls of the CUDA driver that map and copy another process's memory. The library is built
// without CUDA's headers and loads the driver only when asked, so their types are restated here.
#pragma once

#include "client/lib/error.h"

enum {
  DRIVER_HANDLE_IS_FD = 1,  // CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
  DRIVER_ON_DEVICE = 1,     // CU_MEM_LOCATION_TYPE_DEVICE
  DRIVER_READ_WRITE = 3,    // CU_MEM_ACCESS_FLAGS_PROT_READWRITE
  DRIVER_NO_TIMING = 2,     // CU_EVENT_DISABLE_TIMING
  DRIVER_OWN_STREAM = 2,    // CU_STREAM_PER_THREAD
};

// CUmemAccessDesc
struct driver_access {
  int location_type, location_id, flags;
};

// Each returns a CUresult, which is 0 after a success. A context is a pointer; an address and an
// allocation's handle have 64 bits.
struct driver {
  int (*init)(unsigned flags);
  int (*error_text)(int result, const char **text);
  int (*device_count)(int *count);
  int (*device_at)(int *device, int ordinal);
  int (*device_uuid)(uint8_t *uuid, int device);
  int (*context_retain)(void **context, int device);
  int (*context_release)(int device);
  int (*context_push)(void *context);
  int (*context_pop)(void **context);
  int (*context_wait)(void);
  int (*handle_import)(uint64_t *handle, intptr_t fd, int type);
  int (*handle_release)(uint64_t handle);
  int (*address_reserve)(void **address, size_t size, size_t alignment, void *near, uint64_t flags);
  int (*address_free)(void *address, size_t size);
  int (*map)(void *address, size_t size, size_t offset, uint64_t handle, uint64_t flags);
  int (*unmap)(void *address, size_t size);
  int (*set_access)(void *address, size_t size, const struct driver_access *access, size_t count);
  int (*memory_allocate)(void **address, size_t size);
  int (*memory_free)(void *address);
  int (*copy)(void *to, const void *from, size_t size, uintptr_t stream);
  int (*download)(void *to, const void *from, size_t size);
  int (*stream_wait)(uintptr_t stream);
  int (*event_create)(void **event, unsigned flags);
  int (*event_record)(void *event, uintptr_t stream);
  int (*event_destroy)(void *event);
};

// Loads and starts the driver, which then stays for the life of the process.
const struct driver *driver_open(struct cleave_error *error);

// Whether a call succeeded. If not, the error says "cannot `action`", and why.
bool driver_check(int result, const char *action, struct cleave_error *error);
