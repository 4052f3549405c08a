#include "client/lib/gpu_block.h"

#include <stdlib.h>
#include <unistd.h>

#include "client/lib/driver.h"

struct gpu_block {
  struct block block;  // first, so that the caller's pointer is this one's
  const struct driver *driver;
  pid_t process;
  void *context;
  const struct cleave_gpu_view *view;  // or NULL, where this process allocated the memory
};

// It is retained for the life of the process, as the CUDA runtime does. Else it would end with a
// scan's last batch, and the next would wait some tenths of a second for a new one.
static bool context_of(const struct driver *driver, int ordinal, void **context,
                       struct cleave_error *error) {
  static _Atomic uint64_t kept;  // a bit for each device
  int device = 0;
  if (!driver_check(driver->device_at(&device, ordinal), "find a GPU", error) ||
      !driver_check(driver->context_retain(context, device), "open the GPU", error)) {
    return false;
  }
  uint64_t bit = ordinal < 64 ? UINT64_C(1) << ordinal : 0;
  if (atomic_fetch_or(&kept, bit) & bit) driver->context_release(device);
  return true;
}

static bool gpu_block_enter(const struct gpu_block *gpu, struct cleave_error *error) {
  if (gpu->process != getpid()) {
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "a table on the GPU cannot be used in the child of a fork");
  }
  return driver_check(gpu->driver->context_push(gpu->context), "use the GPU", error);
}

static void gpu_block_leave(const struct gpu_block *gpu) {
  void *context;
  gpu->driver->context_pop(&context);
}

// Consumers release an array while their kernels still read it, as they may with cudaFree. So both
// kinds of block wait for the device.
static void gpu_block_destroy(struct block *block) {
  struct gpu_block *gpu = (struct gpu_block *)block;
  if (gpu->context && gpu_block_enter(gpu, NULL)) {
    if (block->event) gpu->driver->event_destroy(block->event);
    if (!gpu->view && block->bytes) {
      gpu->driver->context_wait();
      gpu->driver->memory_free(block->bytes);
    }
    gpu_block_leave(gpu);
  }
  cleave_gpu_unmap(gpu->view);
  free(gpu);
}

static struct gpu_block *gpu_block_create(size_t size, struct cleave_error *error) {
  struct gpu_block *gpu = malloc(sizeof *gpu);
  if (!gpu) {
    error_no_memory(error);
    return NULL;
  }
  *gpu = (struct gpu_block){.block = block_of(NULL, size, gpu_block_destroy), .process = getpid()};
  return gpu;
}

// The daemon names a batch only when it is complete, so one event serves all in the block.
static bool gpu_block_record(struct gpu_block *gpu, struct cleave_error *error) {
  const struct driver *driver = gpu->driver;
  void *context = NULL, *event = NULL;
  if (!context_of(driver, gpu->block.device, &context, error)) return false;
  gpu->context = context;
  if (!gpu_block_enter(gpu, error)) return false;
  bool done = driver_check(driver->event_create(&event, DRIVER_NO_TIMING), "make an event", error);
  if (done) {
    gpu->block.event = event;
    done = driver_check(driver->event_record(event, DRIVER_OWN_STREAM), "record an event", error);
  }
  gpu_block_leave(gpu);
  return done;
}

struct block *gpu_block_import(const struct gpu_export *memory, struct cleave_error *error) {
  struct gpu_block *gpu = gpu_block_create(memory->size, error);
  if (!gpu) return NULL;
  gpu->driver = driver_open(error);
  if (gpu->driver) gpu->view = gpu_view_open(memory, memory->size, error);
  if (gpu->view) {
    gpu->block.bytes = gpu->view->data;
    gpu->block.device = gpu->view->device;
    if (gpu_block_record(gpu, error)) return &gpu->block;
  }
  gpu_block_destroy(&gpu->block);
  return NULL;
}

static bool gpu_block_fill(struct gpu_block *gpu, const struct gpu_piece *pieces, size_t count,
                           struct cleave_error *error) {
  const struct driver *driver = gpu->driver;
  void *memory = NULL;
  if (!driver_check(driver->memory_allocate(&memory, gpu->block.size),
                    "allocate the column on the GPU", error)) {
    return false;
  }
  gpu->block.bytes = memory;
  uint8_t *to = memory;
  int result = 0;
  for (size_t i = 0; i < count && result == 0; i++) {
    if (pieces[i].size == 0) continue;
    result = driver->copy(to, pieces[i].bytes, pieces[i].size, DRIVER_OWN_STREAM);
    to += pieces[i].size;
  }
  if (result == 0) result = driver->stream_wait(DRIVER_OWN_STREAM);
  return driver_check(result, "copy the column on the GPU", error);
}

struct block *gpu_block_gather(const struct block *beside, const struct gpu_piece *pieces,
                               size_t count, size_t size, struct cleave_error *error) {
  const struct gpu_block *source = (const struct gpu_block *)beside;
  if (!gpu_block_enter(source, error)) return NULL;
  struct gpu_block *gpu = gpu_block_create(size, error);
  if (gpu) {
    gpu->block.device = beside->device;
    gpu->driver = source->driver;
    gpu->context = source->context;
  }
  if (gpu && !gpu_block_fill(gpu, pieces, count, error)) {
    gpu_block_destroy(&gpu->block);
    gpu = NULL;
  }
  gpu_block_leave(source);
  return gpu ? &gpu->block : NULL;
}

bool gpu_block_download(const struct block *block, struct gpu_piece piece, void *to,
                        struct cleave_error *error) {
  const struct gpu_block *gpu = (const struct gpu_block *)block;
  if (piece.size == 0) return true;
  if (!gpu_block_enter(gpu, error)) return false;
  int result = gpu->driver->download(to, piece.bytes, piece.size);
  gpu_block_leave(gpu);
  return driver_check(result, "copy the table from the GPU", error);
}
