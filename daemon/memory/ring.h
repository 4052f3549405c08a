// A connection's result ring: shared segments, each cut into equal slots that hold a batch apiece.
//
// The ring grows a segment at a time, and slots come back in any order. A segment with no slot
// taken is idle memory. No segment ever serves another connection. The lock guards the ring.
#pragma once

#include "daemon/memory/account.h"
#include "daemon/memory/shared.h"
#include "kernels/engine.h"

#define SLOT_MIN_SIZE (64 * KIB)
#define SLOT_MAX_SIZE (8 * MIB)

// Output, as the client is told of it.
struct batch {
  uint32_t stream;
  uint8_t *data, *values;
  size_t data_size, value_count;
  bool unfinished;        // its last record goes on in a later batch
  bool is_closing;        // its one value ends the offsets or parts
  uint64_t position;      // how far the input has been read
  uint64_t record_start;  // of the unfinished record, or NO_POSITION
};

struct slot {
  STAILQ_ENTRY(slot) link;
  struct segment *segment;  // NULL for a slot on the heap, whose batch is sent inline
  uint8_t *memory;
  size_t size;
  struct share *share;  // that it counts against, until its job is gone
  bool is_lent;         // it waits for the client's release; only the loop thread sets this
  struct batch batch;
};

STAILQ_HEAD(slot_list, slot);

struct segment {
  struct segment *next;
  uint64_t id;
  struct shared shared;  // the server takes the descriptor when it first names the segment
  struct charge charge;
  bool for_gpu;
  struct engine *pinned_by;  // or NULL
  size_t slot_size, slot_count;
  uint64_t taken;       // a bit for each slot
  uint64_t idle_since;  // a tick
  struct slot slots[];
};

struct ring {
  struct account *account;
  struct segment *segments;  // oldest first, so that the newest go idle
  uint64_t size, last_id;
};

// What the client calls a slot.
uint64_t slot_id(const struct slot *slot);

// Takes back slots from the client. False if it does not hold one of them.
bool ring_release(struct ring *ring, const uint64_t *ids, size_t count);

// Takes out the segments that have been idle for `ticks`, or with ring_close all of them, as a list
// for segments_destroy, which is slow.
struct segment *ring_trim(struct ring *ring, uint64_t ticks);
struct segment *ring_close(struct ring *ring);
void segments_destroy(void *list);
