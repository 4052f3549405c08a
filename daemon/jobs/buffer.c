#include "daemon/jobs/buffer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "daemon/jobs/chore.h"

static uint64_t *user_share(const struct buffer *buffer) {
  return buffer->on_gpu ? &buffer->user->gpu_buffers : &buffer->user->host_buffers;
}

static uint64_t *daemon_share(const struct buffer *buffer) {
  struct totals *totals = &buffer->scheduler->totals;
  return buffer->on_gpu ? &totals->gpu_buffers : &totals->host_buffers;
}

// Whole pages, so that a great many tiny buffers count for what they cost.
static uint64_t buffer_footprint(const struct buffer *buffer) {
  uint64_t page = buffer->on_gpu ? 2 * MIB : (uint64_t)sysconf(_SC_PAGESIZE);
  return round_up(larger(buffer->size, 1), page);
}

static uint64_t user_limit(const struct buffer *buffer) {
  const struct settings *settings = buffer->scheduler->settings;
  if (!buffer->on_gpu) return settings->user_host_buffers;
  if (settings->user_gpu_buffers) return settings->user_gpu_buffers;
  return engine_memory(gpu_engine(buffer->gpu)) / 2;
}

static bool buffer_find_gpu(struct buffer *buffer, struct tenant *tenant, struct failure *failure) {
  if (!tenant->gpu) {
    struct gpu *none = NULL, *picked = gpus_pick(tenant->scheduler->gpus, failure);
    if (!picked) return false;
    atomic_compare_exchange_strong(&tenant->gpu, &none, picked);
  }
  buffer->gpu = tenant->gpu;
  return true;
}

static bool buffer_charge(struct buffer *buffer, struct failure *failure) {
  uint64_t limit = user_limit(buffer), most = buffer->scheduler->settings->user_buffers;
  scheduler_lock(buffer->scheduler);
  bool fits = buffer->size <= limit && buffer_footprint(buffer) + *user_share(buffer) <= limit;
  // Each buffer is a mapping, and the kernel allows a process only so many.
  bool is_one_too_many = buffer->user->buffer_count >= most;
  if (fits && !is_one_too_many) {
    buffer->user->buffer_count++;
    *user_share(buffer) += buffer_footprint(buffer);
    *daemon_share(buffer) += buffer_footprint(buffer);
  }
  scheduler_unlock(buffer->scheduler);
  if (is_one_too_many) {
    return fail(failure, FAILURE_LIMIT,
                "this user is at the limit of %" PRIu64 " buffers (cleaved --user-buffers)", most);
  }
  return fits || fail(failure, FAILURE_LIMIT,
                      "a buffer of %zu bytes puts this user over the limit of %" PRIu64
                      " (cleaved --user-%s-buffers)",
                      buffer->size, limit, buffer->on_gpu ? "gpu" : "host");
}

static void buffer_refund(struct buffer *buffer) {
  scheduler_lock(buffer->scheduler);
  buffer->user->buffer_count--;
  *user_share(buffer) -= buffer_footprint(buffer);
  *daemon_share(buffer) -= buffer_footprint(buffer);
  scheduler_unlock(buffer->scheduler);
}

static bool buffer_allocate(struct buffer *buffer, struct failure *failure) {
  size_t size = buffer_footprint(buffer);
  if (buffer->on_gpu) {
    buffer->memory = engine_allocate(gpu_engine(buffer->gpu), size, failure);
  } else if (shared_create(&buffer->shared, "cleave-buffer", size, CLIENT_WRITES, failure)) {
    buffer->memory = buffer->shared.memory;
  }
  if (!buffer->memory) buffer_refund(buffer);
  return buffer->memory != NULL;
}

struct buffer *buffer_create(struct tenant *tenant, uint64_t size, bool on_gpu,
                             struct failure *failure) {
  struct buffer *buffer = malloc(sizeof *buffer);
  if (!buffer) {
    fail_memory(failure);
    return NULL;
  }
  *buffer = (struct buffer){
      .size = size,
      .on_gpu = on_gpu,
      .scheduler = tenant->scheduler,
      .user = tenant->user,
      .holders = 1,
      .pin_lock = PTHREAD_MUTEX_INITIALIZER,
  };
  if ((!on_gpu || buffer_find_gpu(buffer, tenant, failure)) && buffer_charge(buffer, failure) &&
      buffer_allocate(buffer, failure)) {
    return buffer;
  }
  free(buffer);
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
  if (buffer) buffer->holders++;
  return buffer;
}

static void buffer_destroy(void *argument) {
  struct buffer *buffer = argument;
  if (buffer->on_gpu) {
    engine_free(gpu_engine(buffer->gpu), buffer->memory);
  } else if (buffer->gpu) {
    engine_unpin(gpu_engine(buffer->gpu), buffer->memory);
  }
  shared_destroy(&buffer->shared);
  pthread_mutex_destroy(&buffer->pin_lock);
  free(buffer);
}

// The refund comes at once, so that a client can free one buffer and make the next.
void buffer_release(struct buffer *buffer) {
  if (!buffer || --buffer->holders > 0) return;
  buffer_refund(buffer);
  chore_call(buffer->scheduler, buffer_destroy, buffer);
}
