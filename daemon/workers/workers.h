// The worker threads, the order in which work gets them, and the way back to the loop thread.
//
// Work belongs to a group: a job, in a connection, in a user. Each level takes turns, round robin,
// so a small job never waits for the end of a large one. A turn is bounded, and work that cannot
// go on gives its worker back and is woken later.
#pragma once

#include <sys/types.h>

#include "daemon/base/basics.h"
#include "daemon/workers/turn.h"

struct workers;

struct group {
  struct turn turn;
  struct workers *workers;
  struct user *user;
};

// `run` is entered and left with the lock held, and does its work without it. `worker` is below
// workers_count, and is no other running turn's.
struct work {
  struct turn turn;
  struct group *group;
  void (*run)(struct work *work, size_t worker);
};

// How a lower package tells a higher one that what it waits for may have come. `wake` is called
// with the lock held, and may call only the functions that say that they are for wakers.
struct waker {
  void (*wake)(struct waker *waker);
};

// Events for the loop thread, as bits. Those that are posted before `handle` runs come together.
struct completion {
  STAILQ_ENTRY(completion) link;
  unsigned events;
  void (*handle)(struct completion *completion, unsigned events);  // without the lock
};

// One user occupies at most `per_user` workers. `notify` has the loop thread call completions_run.
struct workers *workers_create(size_t per_user, void (*notify)(void *context), void *context,
                               struct failure *failure);

// Runs what is still to run, and stops the threads. The lock works until workers_destroy.
void workers_stop(struct workers *workers);
void workers_destroy(struct workers *workers);

// With the loop thread, which runs small jobs itself.
size_t workers_count(const struct workers *workers);

// Once a second: lends one more worker to a user whose turns have all stopped moving.
void workers_tick(struct workers *workers);

// A user's group, which lasts as long as the workers. NULL if memory runs out.
#define NO_USER ((uid_t) - 1)
struct group *workers_user(struct workers *workers, uid_t uid);

// Its work gets no turn until group_start.
void group_init(struct group *group, struct group *parent);

// For the loop thread. Unless `runs_here` is NULL, that thread first takes a few of the group's
// turns itself, while `*runs_here` stays true. It is false afterwards. Call completions_run next.
void group_start(struct group *group, bool *runs_here);

void work_init(struct work *work, struct group *group, void (*run)(struct work *, size_t worker));

// The loop thread is woken when urgencies add up to URGENT, or a worker runs out of work. So a run
// of small batches costs few wake-ups.
enum { URGENT = 16 };
void completion_post(struct workers *workers, struct completion *completion, unsigned events,
                     unsigned urgency);

// For the loop thread.
void completions_run(struct workers *workers);
