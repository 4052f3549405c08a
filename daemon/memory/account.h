// One ledger for the daemon, with an account for each user. All that is held is a charge to one.
//
// Memory is charged before it is made, and refunded once it is gone, so the ledger's limit is a
// bound. It is handed out by priority. Each priority may fill a little more than the one below it,
// of what other users have left. So one user cannot shut another out, and jobs that hold decoders
// and chunks leave room for the slots that they need in order to give those back.
//
// Memory that is kept for reuse is idle: it counts against the limit, but against no account, and
// it is given up as soon as a charge needs its room.
#pragma once

#include "daemon/workers/workers.h"

enum resource {
  RESOURCE_MEMORY,
  RESOURCE_SUBMITTED,  // the part of it that requests hold
  RESOURCE_HOST_BUFFERS,
  RESOURCE_GPU_BUFFERS,
  RESOURCE_BUFFER_COUNT,
  RESOURCE_CONNECTIONS,
  RESOURCES,
};

enum priority {
  PRIORITY_SPARE,  // only makes a job faster. It is never waited for
  PRIORITY_BULK,   // decoders, feeds and long records
  PRIORITY_CHUNK,  // a job's only chunk
  PRIORITY_SLOT,   // the output of its oldest chunk, and whatever else is soon given back
  PRIORITY_REQUEST,
};

// The events of a ledger's `shortage`.
enum shortage {
  SHORTAGE_OF_ROOM = 1 << 0,  // idle memory should go
  SHORTAGE_IN_HEAP = 1 << 1,  // malloc should give the system what has been freed
};

struct ledger {
  struct workers *workers;
  struct completion *shortage;
  uint64_t limit, most_running, most_queued;  // bytes in all, and the jobs of one user

  // Guarded by the lock.
  uint64_t used[RESOURCES], idle;
  uint64_t freed;  // since the last SHORTAGE_IN_HEAP, so malloc may still hold it
  uint64_t tick;   // seconds since the start
  struct account *accounts;
  TAILQ_HEAD(holder_list, holder) running;  // oldest first
  struct holder_list waiting;               // those of them that wait for memory
};

struct account {
  struct ledger *ledger;
  struct account *next;
  uid_t uid;

  // Guarded by the lock.
  uint64_t used[RESOURCES];
  uint64_t unread;  // slots of jobs whose client has hardly begun to read them
  size_t running, queued, waiting;
  struct holder_list queue;
  const struct holder *grower;  // see charge_grow
};

// Starts with an amount of 0, and knows all that it takes to refund itself.
struct charge {
  struct account *account;
  struct holder *holder;  // the job that it is for, or NULL
  enum resource resource;
  uint64_t amount;
};

// The caller has set the members that the lock does not guard.
void ledger_init(struct ledger *ledger);
void ledger_destroy(struct ledger *ledger);

// It lasts as long as the ledger. NULL if memory runs out.
struct account *ledger_account(struct ledger *ledger, uid_t uid);

struct ledger_figures {
  uint64_t used[RESOURCES];  // idle memory included
  uint64_t running, queued, waiting, tick;
  bool is_tight;
};

struct ledger_figures ledger_figures(struct ledger *ledger);

// Changes a charge of memory, unless that would pass the priority's share. If it has a holder and
// is not spare, that is woken when it may try again, or stopped if it never can. Less always works.
bool charge_try(struct charge *charge, uint64_t amount, enum priority priority);
bool charge_try_locked(struct charge *charge, uint64_t amount, enum priority priority);

// For a request, which cannot wait: at the highest priority, and idle memory is taken as gone.
bool charge_try_now(struct charge *charge, uint64_t amount);

// Changes a charge of another resource, unless the account would then have more than `quota`.
bool charge_try_quota(struct charge *charge, uint64_t amount, uint64_t quota);

// With no limit: for less, or for a little that exists already.
void charge_set(struct charge *charge, uint64_t amount);
void charge_set_locked(struct charge *charge, uint64_t amount);

// Leaves a job's charge to its account alone, so that it can outlast the job.
void charge_detach(struct charge *charge);

static inline void charge_refund(struct charge *charge) {
  if (charge->amount > 0) charge_set(charge, 0);
}
