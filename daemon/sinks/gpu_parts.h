// The GPU memory of a table that stays there. It is made in parts, which go to the client for good.
//
// Batches of a whole table share large parts, and the job holds them all until it ends, so that the
// user's quota bounds the table. For one of many files, the client adds up the jobs' parts. In a
// scan each batch has a part of its own, which the daemon lets go of once it is written.
#pragma once

#include "daemon/devices/buffer.h"

// What the client must be told before the first batch in a part.
struct part_notice {
  struct part_notice *next;
  uint64_t number, quota;
  struct exported exported;
};

struct gpu_parts {
  struct buffer_owner *owner;
  struct part_notice *_Atomic notices;

  pthread_mutex_t lock;  // guards the rest; it is held while a part is made
  pthread_cond_t announced;
  uint64_t announcer;  // the task that is making the last part's notice, or NO_TASK
  struct buffer **held;
  size_t held_count;
  uint64_t last_number;
  uint64_t used;           // of the last part that is held
  uint64_t input, output;  // of all the batches so far
};

// Zeroed room for one batch's body.
struct gpu_room {
  uint8_t *memory;
  uint64_t part, offset;
  struct buffer *own;  // in a scan: for the caller to release
};

void gpu_parts_init(struct gpu_parts *parts, struct buffer_owner *owner);
void gpu_parts_close(struct gpu_parts *parts);

// One batch of a whole table.
struct part_wish {
  uint64_t size, task;
  uint64_t input, all_input;  // the bytes that it comes from, of about so many; or 0 if not known
};

// For workers.
bool gpu_parts_take_own(struct gpu_parts *parts, uint64_t size, struct gpu_room *room,
                        struct failure *failure);
bool gpu_parts_take_shared(struct gpu_parts *parts, struct part_wish wish, struct gpu_room *room,
                           struct failure *failure);

// Lets go of a whole table that is void. No batch may be under way.
void gpu_parts_drop(struct gpu_parts *parts);

// For the loop thread: the notices since the last call.
struct part_notice *gpu_parts_collect(struct gpu_parts *parts);
void part_notices_free(struct part_notice *notices);
