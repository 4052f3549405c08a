// A client's buffer, in shared host memory or on the GPU: any job's input or output.
//
// It lives while the client or a job holds it, and is charged to the client's user.
#pragma once

#include "daemon/jobs/scheduler.h"

struct buffer {
  uint8_t *memory;
  size_t size;
  bool on_gpu;
  struct shared shared;  // of one on the host

  struct scheduler *scheduler;
  struct user *user;
  atomic_uint holders;
  pthread_mutex_t pin_lock;
  bool pin_tried;
  struct gpu *gpu;  // that has the memory, or has pinned it
};

// For workers. Its bytes start as zeros.
struct buffer *buffer_create(struct tenant *tenant, uint64_t size, bool on_gpu,
                             struct failure *failure);
bool buffer_copy(struct buffer *to, uint64_t to_offset, const struct buffer *from,
                 uint64_t from_offset, uint64_t size, struct failure *failure);

// Page-locks a host buffer when the GPU first uses it.
void buffer_pin(struct buffer *buffer, struct gpu *gpu);

// For any thread that does not hold the scheduler's lock. Both take NULL.
struct buffer *buffer_hold(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

static inline bool buffer_has_span(const struct buffer *buffer, uint64_t offset, uint64_t size) {
  return offset <= buffer->size && size <= buffer->size - offset;
}

static inline bool buffer_is_on_gpu(const struct buffer *buffer) {
  return buffer && buffer->on_gpu;
}
