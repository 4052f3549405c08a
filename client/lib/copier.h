// Copies out of a job's batches on threads that the caller lends, since the library starts none.
//
// One thread fills fresh pages at a few GB/s, far below what the daemon delivers. So the job's
// thread only lists each copy, and gives the batch back once helpers have done it. Only
// copier_help may be called by other threads.
#pragma once

#include "client/lib/block.h"

struct copier;

struct copier *copier_create(void);

// A reference for one call of copier_help, which copies until the copier is closed.
struct copier *copier_retain(struct copier *copier);
void copier_help(struct copier *copier);

// `to` lies in the block, and `from` in the batch. On success it takes over the batch.
bool copier_add(struct copier *copier, const struct cleave_batch *batch, struct block *block,
                uint8_t *to, const uint8_t *from, size_t size);

// Releases the batches that have been copied. Returns whether any are left.
bool copier_collect(struct copier *copier);

// Does a piece of a copy, or else waits until a copy is done.
void copier_advance(struct copier *copier);

// Drops the copies that have not begun, and leaves their batches to the job. Accepts NULL.
void copier_close(struct copier *copier);
