// Memory that the arrays of a table share, and that goes with the last of them, in any thread.
#pragma once

#include <stdatomic.h>

#include "client/lib/error.h"

enum { HUGE_PAGE_SIZE = 2 << 20, BLOCK_ALIGNMENT = 64, BLOCK_ON_HOST = -1 };

struct block {
  uint8_t *bytes;
  size_t size;
  int device;   // CUDA's number for its GPU in this process, or BLOCK_ON_HOST
  void *event;  // on the GPU: a CUevent, recorded once the block was mapped
  atomic_size_t references;
  void (*destroy)(struct block *block);
  void *owner;  // for `destroy`
};

// A block on the host with one reference. `destroy` is left to free it.
static inline struct block block_of(void *bytes, size_t size, void (*destroy)(struct block *)) {
  return (struct block){
      .bytes = bytes, .size = size, .device = BLOCK_ON_HOST, .references = 1, .destroy = destroy};
}

// Both accept NULL.
struct block *block_retain(struct block *block);
void block_drop(struct block *block);

enum { BLOCK_POOL_LANES = 8 };

// Room for batches that are all kept. Fresh pages cost more than the copy into them, so it comes in
// huge pages. Batches take turns among several blocks, since threads that fault in the same huge
// page each clear one. Starts as zeros.
struct block_pool {
  struct block_lane {
    struct block *block;
    size_t used;
  } lanes[BLOCK_POOL_LANES];
  size_t turn, total_size;
};

// Sets `*bytes` to room inside the block that it returns a reference to. With no pool that is on
// the heap, which uses freed memory again.
struct block *block_take(struct block_pool *pool, size_t size, uint8_t **bytes,
                         struct cleave_error *error);
void block_pool_clear(struct block_pool *pool);
