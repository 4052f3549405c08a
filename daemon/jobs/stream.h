// Output as a stream of batches. An emit that fills its slot goes on in another.
#pragma once

#include "daemon/jobs/task.h"

// Room for a batch, in bytes.
struct wish {
  uint64_t data, values;
};

enum task_state stream_task(struct stint *stint);

// Makes stint->filled an empty batch, whose room may be less than the wish. Returns false if the
// task must park, or has failed.
bool stream_open_batch(struct stint *stint, struct wish wish, struct output *output);

// Makes a batch of what has been written in a slot.
void slot_set_batch(struct slot *slot, const struct batcher *batcher, uint8_t *values,
                    const struct tally *tally);

// A batch of its own for a scrap, on the heap and not yet in the job's share.
struct slot *stream_scrap(const struct job *job, const struct scrap *scrap,
                          struct failure *failure);
