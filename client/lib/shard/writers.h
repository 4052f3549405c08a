// Threads that compress blocks and write them to their pieces.
//
// A block's place in its piece is known once those in front of it have been compressed, so it waits
// for its turn to take that place, and for nothing else. Blocks are begun in the order in which
// they came, so the one whose turn it is always has a thread. All calls are for the job's thread.
#pragma once

#include <sys/queue.h>

#include "client/lib/shard/packer.h"

// A file that is being written. Whoever is last to need it syncs, closes and frees it.
struct piece {
  int fd;
  uint64_t size;
  size_t added, placed, written;  // of its blocks
  bool is_whole;                  // no more will be added
};

struct piece_block {
  STAILQ_ENTRY(piece_block) in_list;
  struct piece *piece;
  size_t turn;
  struct cleave_bytes bytes;
  const struct cleave_batch *batch;  // that they lie in, or NULL if they are its own
  uint8_t own[];
};

struct writers;

struct writers *writers_create(enum packing packing, size_t cores);

// Takes over the block, with its batch, and after its last block the piece. It waits for room.
void writers_add(struct writers *writers, struct piece_block *block, bool is_last);

// Whether they have any block; and any batch, which the daemon may be waiting for.
bool writers_are_busy(const struct writers *writers);
bool writers_hold_batches(const struct writers *writers);

// Frees the blocks that are written, and releases their batches. With `waits` that is one at least.
void writers_collect(struct writers *writers, bool waits);

// The errno of the first failure, or 0. Later blocks are dropped.
int writers_cause(const struct writers *writers);

// Drops what is not written yet, ends the threads, and leaves their batches to the job. Accepts
// NULL.
void writers_close(struct writers *writers);
