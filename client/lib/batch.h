// Batches, and the parts of the result ring that hold their bytes.
#pragma once

#include "client/lib/copier.h"
#include "client/lib/job.h"

struct batch {
  struct cleave_batch view;  // first, so that the caller's pointer is the batch's; owns `joined`
  struct cleave_job *job;
  uint64_t inner_id;  // of the job that it was moved from, or 0
  TAILQ_ENTRY(batch) in_job;
  bool has_slot, is_large, is_joined;
  uint64_t slot;
  struct block *spool;                  // that holds this struct and its bytes, or NULL
  _Alignas(16) uint8_t inline_bytes[];  // values, then data; aligned for a table's decimals
};

// Takes over the mapping.
void ring_add(struct cleave_client *client, uint64_t id, struct mapping memory);
void ring_remove(struct cleave_client *client, uint64_t id);
void ring_remove_all(struct cleave_client *client);

// Queues a batch on its job. Where `job` is NULL, it was closed, and the slot goes straight back.
void batch_receive(struct cleave_client *client, struct cleave_job *job,
                   const Cleave__Wire__Batch *wire);

// Gives a job the first queued batch of another, or an empty one. NULL if memory runs out.
struct cleave_batch *batch_move(struct cleave_job *from, struct cleave_job *to);
struct cleave_batch *batch_add_empty(struct cleave_job *job);

// Replaces a queued batch that has a slot with a copy, and releases it. The copy goes to `room`,
// which has the size that the first of these gives, and takes over the block around that. Unless
// `copier` is NULL, copier_finish is due before the job is touched again.
size_t batch_spool_size(const struct batch *batch);
void batch_spool(struct batch *batch, struct block *block, uint8_t *room, struct copier *copier);

// Moves the job's first queued batch to those that the caller holds.
const struct cleave_batch *batch_take(struct cleave_job *job);

// The first gives the slots back; the second frees the batches.
void batch_list_release(struct cleave_client *client, struct batch_list *list);
void batch_list_free(struct batch_list *list);

// Tells the daemon of all released slots.
void slots_flush(struct cleave_client *client);
