// Copies a whole table out of its batches, with threads to help once it is large.
//
// One thread fills fresh pages at a few GB/s, far below what the daemon delivers. So the job's
// thread only lists each copy, and gives the batch back once it is done.
#pragma once

#include "client/lib/block.h"

struct copier;

struct copier *copier_create(void);

// `to` lies in the block, and `from` in the batch. On success it takes over the batch.
bool copier_add(struct copier *copier, const struct cleave_batch *batch, struct block *block,
                uint8_t *to, const uint8_t *from, size_t size);

// Releases the batches that have been copied. Returns whether any are left.
bool copier_collect(struct copier *copier);

// Does a piece of a copy, or else waits until a copy is done.
void copier_advance(struct copier *copier);

// Does all copies, and releases their batches. Accepts NULL.
void copier_finish(struct copier *copier);

// Ends the threads. It drops the copies that have not begun, and leaves their batches to the job.
// Accepts NULL.
void copier_close(struct copier *copier);
