// A connection's result ring: shared segments, each cut into equal slots that hold a batch apiece.
//
// The ring grows a segment at a time, slots come back in any order, and a segment that stays idle
// is given up. No segment ever serves another connection. The scheduler's lock guards the ring.
#pragma once

#include <sys/queue.h>

#include "daemon/jobs/batch.h"
#include "daemon/jobs/budget.h"
#include "daemon/jobs/shared.h"
#include "kernels/engine.h"

#define SLOT_MIN_SIZE (64 * KIB)
#define SLOT_MAX_SIZE (8 * MIB)
enum { SEGMENT_MAX_SLOTS = 64 };

struct job;

struct slot {
  STAILQ_ENTRY(slot) link;
  struct segment *segment;  // NULL for a slot on the heap, whose batch is sent inline
  uint8_t *memory;
  size_t size;
  struct job *job;  // whose share it counts against, until that job is freed
  bool delivered;   // it waits for the client's release
  struct batch batch;
};

STAILQ_HEAD(slot_list, slot);

struct segment {
  struct segment *next;
  uint64_t id;
  struct shared shared;  // the server takes the descriptor when it first names the segment
  bool for_gpu;
  struct engine *pinned_by;  // or NULL
  size_t slot_size, slot_count;
  uint64_t taken;       // a bit for each slot
  uint64_t idle_since;  // in the scheduler's ticks
  struct slot slots[];
};

struct ring {
  struct segment *segments;  // oldest first, so that the newest go idle
  uint64_t size, last_id;
};

// The slot size that serves a wish for `size` bytes, and the size of the next segment of such.
size_t slot_size_for(size_t size);
size_t ring_growth(const struct ring *ring, size_t slot_size);

// These two are slow: call them on a worker, without the lock.
struct segment *segment_create(size_t size, size_t slot_size, struct engine *pin_for,
                               struct failure *failure);
void segment_destroy_all(struct segment *list);

void ring_add(struct ring *ring, struct segment *segment);

// A free slot of `least` to `most` bytes, or NULL.
struct slot *ring_take(struct ring *ring, size_t least, size_t most, bool for_gpu);

struct slot *slot_create_inline(size_t size);

// Returns a slot to its segment or to the heap.
void slot_free(struct slot *slot, uint64_t tick);

// What the client calls a slot, and the delivered slot of that name, or NULL.
uint64_t slot_id(const struct slot *slot);
struct slot *ring_find(struct ring *ring, uint64_t id);

// Leaves the slots that `job` still has with the client to be released on their own.
void ring_disown(struct ring *ring, const struct job *job);

// Takes out the segments that have been wholly free since before `tick`; with UINT64_MAX, all.
struct segment *ring_trim(struct ring *ring, uint64_t tick, struct budget *budget);
