// Cuts one section's records into pieces, and those into blocks for the writers.
//
// Blocks that are compressed have one size, so a piece's bytes do not depend on the batches. Plain
// ones are written from the batch itself, where that is worth it.
#pragma once

#include "client/lib/shard/drafts.h"
#include "client/lib/shard/writers.h"

// What all sections share.
struct cutting {
  uint64_t part_records;  // or 0
  uint64_t part_size;     // or 0
  uint64_t parts;         // or 0. There are no more, even if the input has grown
  enum packing packing;
  struct cleave_bytes header;  // with its line end
  struct drafts drafts;
  struct writers *writers;
};

// It starts as zeros, but for the first two members.
struct cutter {
  struct cutting *cutting;
  size_t section;
  uint64_t base;  // the size of the files in front of the one that is being read

  struct piece *piece;        // or NULL
  struct piece_block *block;  // that is being filled, or NULL
  uint64_t records;           // in the piece
  uint64_t end;               // a record that starts here or later is for the next piece
  uint64_t last_start;
};

// Takes over a batch of RESULT_SHARDS.
bool cutter_add(struct cutter *cutter, const struct cleave_batch *batch,
                struct cleave_error *error);

bool cutter_end_piece(struct cutter *cutter, struct cleave_error *error);

// Once the writers are closed.
void cutter_destroy(struct cutter *cutter);
