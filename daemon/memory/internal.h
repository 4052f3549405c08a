// What the files of this package share. All of it is called with the lock held.
#pragma once

#include "daemon/memory/share.h"
#include "daemon/workers/lock.h"

// Whether a priority's share has room for `size` more, if the account holds `own` of `all`.
bool ledger_allows(const struct ledger *ledger, uint64_t own, uint64_t all, uint64_t size,
                   enum priority priority);

// Whether the account may take `size` bytes now. They are new, or else idle.
bool account_has_room(struct account *account, uint64_t size, enum priority priority, bool is_new);

// Likewise for a job, which is then a waiter if it may not and the memory is not spare.
bool holder_has_room(struct holder *holder, uint64_t size, enum priority priority, bool is_new);

bool holder_stop_locked(struct holder *holder, const struct failure *why);

// Stops a job that needs more at once than an empty daemon could give it.
void holder_stop_if_too_large(struct holder *holder, uint64_t size, enum priority priority);

// Posts SHORTAGE_IN_HEAP, unless little has been freed.
void ledger_trim_heap(struct ledger *ledger);

// How many jobs one user runs at once.
uint64_t ledger_most_running(const struct ledger *ledger);

// Wakes the waiters that there is now room for.
void ledger_wake_waiters(struct ledger *ledger);

// Moves memory from a charge to the idle amount, and back.
void charge_make_idle(struct charge *charge);
void charge_take_idle(struct charge *charge, uint64_t amount);

// Says that idle memory has been freed. This one takes the lock.
void ledger_forget_idle(struct ledger *ledger, uint64_t amount);

// The slot size that serves a wish for `size` bytes, and the size of the next segment of such.
size_t slot_size_for(size_t size);
size_t ring_growth(const struct ring *ring, size_t slot_size);

// A free slot of `least` to `most` bytes, or NULL.
struct slot *ring_take(struct ring *ring, struct holder *holder, size_t least, size_t most,
                       enum priority priority, bool for_gpu);

// Adds a segment, and takes its first slot. It drops the lock meanwhile.
struct slot *ring_grow(struct ring *ring, size_t size, size_t slot_size, struct engine *pin_for,
                       struct failure *failure);
void ring_give(struct slot *slot);

// Takes back a slot that was delivered.
void share_release(struct share *share, struct slot *slot);
