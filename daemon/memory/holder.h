// A job, as its user's account sees it: what it holds, what it waits for, and whether it moves.
//
// A job waits for its place among its user's running jobs, and then for memory. It waits as long as
// jobs that move hold what it needs. But a job whose client neither reads nor feeds it gives
// nothing back, so one that could only wait for such stalled jobs is stopped, with a failure that
// names the limit.
#pragma once

#include <stdatomic.h>

#include "daemon/memory/account.h"

// A job that has not moved for so many ticks is stalled.
enum { STALL_TICKS = 9 };

// One that waits for memory is starved sooner. Its client may be able to make room.
enum { STARVED_TICKS = 2 };

struct holder {
  struct account *account;
  struct waker *waker;
  struct completion *completion;  // gets this event at each tick while it is starved; or NULL
  unsigned starved_event;
  const struct group *group;  // of its work, or NULL
  atomic_bool is_admitted;
  atomic_bool is_stopped;  // `why_stopped` is then fixed
  struct failure why_stopped;

  // Guarded by the lock.
  TAILQ_ENTRY(holder) link, waiting_link;
  bool is_queued;
  uint64_t memory;    // its charges and its slots
  uint64_t moved_at;  // a tick
  uint64_t awaited;   // bytes, or 0
  enum priority awaited_priority;
};

void holder_init(struct holder *holder, struct account *account, struct waker *waker);

// Queues it, and wakes it once it is admitted. Fails if the user's queue is full.
bool holder_enqueue(struct holder *holder, struct failure *failure);

// Gives up its place. It has no charge left.
void holder_close(struct holder *holder);

// Wakes it, for a cause that the ledger does not see. It asks again for all that it lacks.
void holder_wake(struct holder *holder);
void holder_wake_locked(struct holder *holder);

// Tells it to end, and returns false if it has been told before.
bool holder_stop(struct holder *holder, const struct failure *why);

// Says that it is not stalled.
void holder_move(struct holder *holder);
void holder_move_locked(struct holder *holder);

static inline struct charge holder_charge(struct holder *holder) {
  return (struct charge){holder->account, holder, RESOURCE_MEMORY, 0};
}

// The largest chunk or feed for a job that starts now. It keeps those if it stalls.
uint64_t holder_allowance(struct holder *holder);

// For memory that grows in steps up to `most`. Several jobs must never each hold a part and wait
// for the rest. So past an equal part of the memory only one job of a user goes on in steps, and
// the others are charged the most at once.
bool charge_grow(struct charge *charge, uint64_t amount, uint64_t most);

// Once a second: moves the clock, and stops the jobs that wait in vain.
void ledger_tick(struct ledger *ledger);
