// A job's share of its connection's ring: which slots it may take, and their way to the client.
//
// A job whose share is full parks, and so an unread job holds up no other. Its oldest task is the
// exception: that gets a slot unless the client has several to release, or the job could never end.
#pragma once

#include "daemon/jobs/task.h"

// Takes the lock. Returns NULL if the task must park, or if it has failed.
struct slot *share_take(struct stint *stint, size_t size, bool goes_inline);

// The rest are called with the lock held.
bool share_has_room(const struct job *job, size_t slot_count, size_t slot_size);

// Counts a slot against the job.
void share_add(struct job *job, struct slot *slot);

// Moves the batch that the stint has filled, if any, to its task's list.
void share_keep_filled(struct stint *stint);

// Notes what a finished task produced, so that later ones ask for slots of the right size.
void share_learn(struct sweep *sweep, const struct task *task);

// Both empty `slots`. `join` is batch_join or batch_close.
void share_deliver(struct job *job, struct slot_list *slots,
                   void (*join)(struct batch *batch, struct batcher *batcher));
void share_discard(struct job *job, struct slot_list *slots);

// Takes back a delivered slot, whose job may be gone.
void share_release(struct scheduler *scheduler, struct slot *slot);
