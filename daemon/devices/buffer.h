// A client's buffer, in shared host memory or on the GPU: any job's input or output.
//
// It lives while the client or a job holds it, and is charged to the client's user. One on the
// host stays charged after that, for as long as any process still maps it.
#pragma once

#include "daemon/devices/devices.h"
#include "daemon/memory/shared.h"

// What the buffers of one connection have in common.
struct buffer_owner {
  struct devices *devices;
  struct account *account;
  struct group *background;  // frees them
  struct gpu *_Atomic gpu;   // holds all that are on a GPU, so that one job can use any of them
};

struct buffer {
  uint8_t *memory;
  size_t size;
  bool on_gpu;
  struct gpu *gpu;       // that has the memory, or has pinned it
  struct shared shared;  // of one on the host
  int client_fd;         // likewise, until the server takes it and leaves -1

  struct devices *devices;
  struct group *background;
  struct charge bytes, count;
  atomic_uint references;
  pthread_mutex_t pin_lock;
  bool pin_tried;
  LIST_ENTRY(buffer) closed_link;
};

// For workers. It picks one if the owner has none yet.
struct gpu *buffer_owner_gpu(struct buffer_owner *owner, struct failure *failure);

// For workers. Its bytes start as zeros.
struct buffer *buffer_create(struct buffer_owner *owner, uint64_t size, bool on_gpu,
                             struct failure *failure);
bool buffer_copy(struct buffer *to, uint64_t to_offset, const struct buffer *from,
                 uint64_t from_offset, uint64_t size, struct failure *failure);

// How many bytes its user may have in buffers like it.
uint64_t buffer_quota(const struct buffer *buffer);

// Page-locks a host buffer when the GPU first uses it.
void buffer_pin(struct buffer *buffer, struct gpu *gpu);

// For any thread. Both take NULL.
struct buffer *buffer_hold(struct buffer *buffer);
void buffer_release(struct buffer *buffer);

// Refunds the closed buffers that are no longer mapped; or, at the daemon's end, lets go of all.
void buffers_collect_closed(struct devices *devices);
void buffers_abandon_closed(struct devices *devices);

static inline bool buffer_has_span(const struct buffer *buffer, uint64_t offset, uint64_t size) {
  return offset <= buffer->size && size <= buffer->size - offset;
}

static inline bool buffer_is_on_gpu(const struct buffer *buffer) {
  return buffer && buffer->on_gpu;
}
