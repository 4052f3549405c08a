// A view refers to neither client nor buffer. The driver frees the memory when the last process
// that maps it lets go, so the two sides can end in any order.
#include "client/lib/gpu_view.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/lib/driver.h"

struct view {
  struct cleave_gpu_view shown;  // first, so that the caller's pointer is the view's
  const struct driver *driver;
  pid_t owner;
  int device;     // the driver's handle
  void *context;  // the primary one, retained
  size_t reserved_size;
  bool mapped;
};

// By UUID, since CUDA_VISIBLE_DEVICES can give the daemon's GPU another number here.
static bool view_find_device(struct view *view, const uint8_t *uuid, struct cleave_error *error) {
  const struct driver *driver = view->driver;
  int count = 0;
  if (!driver_check(driver->device_count(&count), "count the GPUs", error)) return false;
  for (int ordinal = 0; ordinal < count; ordinal++) {
    uint8_t found[GPU_UUID_SIZE];
    if (!driver_check(driver->device_at(&view->device, ordinal), "find a GPU", error) ||
        !driver_check(driver->device_uuid(found, view->device), "identify a GPU", error)) {
      return false;
    }
    view->shown.device = ordinal;
    if (memcmp(found, uuid, sizeof found) == 0) return true;
  }
  return error_set(error, CLEAVE_ERROR_UNAVAILABLE,
                   "this process cannot see the buffer's GPU: check CUDA_VISIBLE_DEVICES");
}

static bool view_map_handle(struct view *view, uint64_t handle, size_t size,
                            struct cleave_error *error) {
  const struct driver *driver = view->driver;
  if (!driver_check(driver->address_reserve(&view->shown.data, size, 0, NULL, 0),
                    "reserve GPU addresses", error)) {
    return false;
  }
  view->reserved_size = size;
  view->mapped =
      driver_check(driver->map(view->shown.data, size, 0, handle, 0), "map the buffer", error);
  struct driver_access access = {DRIVER_ON_DEVICE, view->shown.device, DRIVER_READ_WRITE};
  return view->mapped && driver_check(driver->set_access(view->shown.data, size, &access, 1),
                                      "get access to the buffer", error);
}

// Works in the view's context, and leaves the thread in the one that it had.
static bool view_map(struct view *view, const struct gpu_export *memory,
                     struct cleave_error *error) {
  const struct driver *driver = view->driver;
  void *context = NULL;
  if (!driver_check(driver->context_retain(&context, view->device), "open the GPU", error)) {
    return false;
  }
  view->context = context;
  if (!driver_check(driver->context_push(context), "use the GPU", error)) return false;
  uint64_t handle = 0;
  bool done = driver_check(driver->handle_import(&handle, memory->fd, DRIVER_HANDLE_IS_FD),
                           "import the buffer", error);
  if (done) {
    done = view_map_handle(view, handle, memory->size, error);
    driver->handle_release(handle);  // the mapping holds the memory
  }
  driver->context_pop(&context);
  return done;
}

// To unmap does not wait for kernels that still use the memory, so this does.
static void view_unmap(const struct view *view) {
  const struct driver *driver = view->driver;
  bool pushed = driver->context_push(view->context) == 0;
  if (view->mapped) {
    if (pushed) driver->context_wait();
    driver->unmap(view->shown.data, view->reserved_size);
  }
  if (view->reserved_size > 0) driver->address_free(view->shown.data, view->reserved_size);
  void *context;
  if (pushed) driver->context_pop(&context);
  driver->context_release(view->device);
}

const struct cleave_gpu_view *gpu_view_open(const struct gpu_export *memory, uint64_t size,
                                            struct cleave_error *error) {
  const struct driver *driver = driver_open(error);
  if (!driver) return NULL;
  struct view *view = malloc(sizeof *view);
  if (!view) {
    error_no_memory(error);
    return NULL;
  }
  *view = (struct view){.shown = {.size = size}, .driver = driver, .owner = getpid()};
  if (view_find_device(view, memory->uuid, error) && view_map(view, memory, error)) {
    return &view->shown;
  }
  cleave_gpu_unmap(&view->shown);
  return NULL;
}

void cleave_gpu_unmap(const struct cleave_gpu_view *view) {
  struct view *whole = (struct view *)view;
  if (whole && whole->context && whole->owner == getpid()) view_unmap(whole);  // not after a fork
  free(whole);
}
