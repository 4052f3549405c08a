#include "daemon/devices/buffer.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "daemon/workers/routine.h"

// Whole pages, so that a great many tiny buffers count for what they cost.
static uint64_t buffer_footprint(const struct buffer *buffer) {
  uint64_t page = buffer->on_gpu ? 2 * MIB : (uint64_t)sysconf(_SC_PAGESIZE);
  return round_up(larger(buffer->size, 1), page);
}

uint64_t buffer_quota(const struct buffer *buffer) {
  const struct settings *settings = buffer->devices->settings;
  if (!buffer->on_gpu) return settings->user_host_buffers;
  if (settings->user_gpu_buffers) return settings->user_gpu_buffers;
  return engine_memory(gpu_engine(buffer->gpu)) / 2;
}

struct gpu *buffer_owner_gpu(struct buffer_owner *owner, struct failure *failure) {
  if (!owner->gpu) {
    struct gpu *none = NULL, *picked = gpus_pick(owner->devices->gpus, failure);
    atomic_compare_exchange_strong(&owner->gpu, &none, picked);
    if (!picked) return NULL;
  }
  return owner->gpu;
}

// Their number is limited too: each is a mapping, and the kernel allows a process only so many.
static bool buffer_charge(struct buffer *buffer, struct failure *failure) {
  uint64_t quota = buffer_quota(buffer), most = buffer->devices->settings->user_buffers;
  if (!charge_try_quota(&buffer->count, 1, most)) {
    return fail(failure, FAILURE_LIMIT,
                "this user is at the limit of %" PRIu64 " buffers (cleaved --user-buffers)", most);
  }
  return (buffer->size <= quota &&
          charge_try_quota(&buffer->bytes, buffer_footprint(buffer), quota)) ||
         fail(failure, FAILURE_LIMIT,
              "a buffer of %zu bytes puts this user over the limit of %" PRIu64
              " (cleaved --user-%s-buffers)",
              buffer->size, quota, buffer->on_gpu ? "gpu" : "host");
}

static bool buffer_allocate(struct buffer *buffer, struct failure *failure) {
  size_t size = buffer_footprint(buffer);
  if (buffer->on_gpu) {
    buffer->memory = engine_allocate(gpu_engine(buffer->gpu), size, failure);
    return buffer->memory != NULL;
  }
  if (!shared_create(&buffer->shared, "cleave-buffer", size, CLIENT_WRITES, failure)) return false;
  buffer->memory = buffer->shared.memory;
  buffer->client_fd = shared_lend(&buffer->shared, failure);
  return buffer->client_fd >= 0;
}

static void buffer_refund(struct buffer *buffer) {
  charge_refund(&buffer->bytes);
  charge_refund(&buffer->count);
}

static void buffer_destroy(struct buffer *buffer) {
  if (buffer->on_gpu) {
    engine_free(gpu_engine(buffer->gpu), buffer->memory);
  } else if (buffer->gpu) {
    engine_unpin(gpu_engine(buffer->gpu), buffer->memory);
  }
  shared_destroy(&buffer->shared);
  pthread_mutex_destroy(&buffer->pin_lock);
  free(buffer);
}

struct buffer *buffer_create(struct buffer_owner *owner, uint64_t size, bool on_gpu,
                             struct failure *failure) {
  buffers_collect_closed(owner->devices);
  struct buffer *buffer = allocate(sizeof *buffer, failure);
  if (!buffer) return NULL;
  *buffer = (struct buffer){
      .size = size,
      .on_gpu = on_gpu,
      .client_fd = -1,
      .devices = owner->devices,
      .background = owner->background,
      .bytes = {owner->account, .resource = on_gpu ? RESOURCE_GPU_BUFFERS : RESOURCE_HOST_BUFFERS},
      .count = {owner->account, .resource = RESOURCE_BUFFER_COUNT},
      .references = 1,
      .pin_lock = PTHREAD_MUTEX_INITIALIZER,
  };
  if (on_gpu) buffer->gpu = buffer_owner_gpu(owner, failure);
  if ((!on_gpu || buffer->gpu) && buffer_charge(buffer, failure) &&
      buffer_allocate(buffer, failure)) {
    return buffer;
  }
  buffer_refund(buffer);
  buffer_destroy(buffer);
  return NULL;
}

bool buffer_copy(struct buffer *to, uint64_t to_offset, const struct buffer *from,
                 uint64_t from_offset, uint64_t size, struct failure *failure) {
  if (!buffer_has_span(to, to_offset, size) || !buffer_has_span(from, from_offset, size)) {
    return fail(failure, FAILURE_USAGE, "the copy reaches past a buffer's end");
  }
  if (to == from && larger(to_offset, from_offset) - smaller(to_offset, from_offset) < size) {
    return fail(failure, FAILURE_USAGE, "the copy overlaps itself");
  }
  if (size == 0) return true;
  if (to->on_gpu || from->on_gpu) {
    return gpu_copy(to->on_gpu ? to->gpu : from->gpu, to->memory + to_offset,
                    from->memory + from_offset, size, failure);
  }
  memcpy(to->memory + to_offset, from->memory + from_offset, size);
  return true;
}

void buffer_pin(struct buffer *buffer, struct gpu *gpu) {
  if (!buffer || buffer->on_gpu) return;
  struct failure ignored;  // an unpinned buffer is only slower
  pthread_mutex_lock(&buffer->pin_lock);
  if (!buffer->pin_tried &&
      engine_pin(gpu_engine(gpu), buffer->memory, buffer->shared.size, &ignored)) {
    buffer->gpu = gpu;
  }
  buffer->pin_tried = true;
  pthread_mutex_unlock(&buffer->pin_lock);
}

struct buffer *buffer_hold(struct buffer *buffer) {
  if (buffer) buffer->references++;
  return buffer;
}

// A client can give up the lock that shows its mapping, but then the pages are gone.
static void buffer_take_back(void *argument) {
  struct buffer *buffer = argument;
  if (!buffer->on_gpu) shared_take_back(&buffer->shared);
  buffer_destroy(buffer);
}

// The refund comes at once, so that a client can free one buffer and make the next.
static void buffer_retire(struct buffer *buffer) {
  buffer_refund(buffer);
  defer_call(buffer->background, buffer_take_back, buffer);
}

void buffer_release(struct buffer *buffer) {
  if (!buffer || --buffer->references > 0) return;
  if (buffer->client_fd >= 0) close(buffer->client_fd);
  if (buffer->on_gpu || !shared_is_in_use(&buffer->shared)) {
    buffer_retire(buffer);
    return;
  }
  struct devices *devices = buffer->devices;
  pthread_mutex_lock(&devices->closed_lock);
  LIST_INSERT_HEAD(&devices->closed_buffers, buffer, closed_link);
  pthread_mutex_unlock(&devices->closed_lock);
}

void buffers_collect_closed(struct devices *devices) {
  pthread_mutex_lock(&devices->closed_lock);
  for (struct buffer *buffer = LIST_FIRST(&devices->closed_buffers), *next; buffer; buffer = next) {
    next = LIST_NEXT(buffer, closed_link);
    if (shared_is_in_use(&buffer->shared)) continue;
    LIST_REMOVE(buffer, closed_link);
    buffer_retire(buffer);
  }
  pthread_mutex_unlock(&devices->closed_lock);
}

void buffers_abandon_closed(struct devices *devices) {
  for (struct buffer *buffer = LIST_FIRST(&devices->closed_buffers), *next; buffer; buffer = next) {
    next = LIST_NEXT(buffer, closed_link);
    buffer_destroy(buffer);
  }
}
