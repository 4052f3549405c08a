// The workers, the order in which work gets them, and the way back to the loop thread.
//
// Locking: one mutex, the scheduler's, guards the turns, the budget, the page pools, the rings and
// whatever of a job more than one thread sees. It is held for bookkeeping only: never across a
// read, an engine call or a large allocation. The GPU, the program cache and each buffer have locks
// of their own, which are never taken with this one held.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "daemon/jobs/gpus.h"
#include "daemon/jobs/pages.h"
#include "daemon/jobs/programs.h"
#include "daemon/jobs/tenant.h"

// Room for one emit that is sure to advance.
struct scratch {
  uint64_t marks[OUTPUT_MIN_ROOM];
  uint8_t bytes[OUTPUT_MIN_ROOM];
};

// The widest marks that this build's engines can write.
static inline uint32_t widest_mark(void) {
  return engine_has_width(8) ? 8 : 4;
}

static inline struct output scratch_output(struct scratch *scratch) {
  return (struct output){
      .bytes = scratch->bytes,
      .byte_room = OUTPUT_MIN_ROOM,
      .marks = scratch->marks,
      .mark_room = OUTPUT_MIN_ROOM,
      .mark_width = widest_mark(),
  };
}

struct worker {
  struct scheduler *scheduler;
  pthread_t thread;
  struct sized_lane cpu_lane;
  struct scratch scratch;
};

// Something that takes turns. `run` is entered and left with the lock held, and does a bounded
// amount of work without it.
struct work {
  struct turn turn;
  struct tenant *tenant;
  void (*run)(struct work *work, struct worker *worker);
};

// Word for the loop thread, which calls `read` without the lock.
struct letter {
  STAILQ_ENTRY(letter) link;
  bool posted;
  void (*read)(struct letter *letter);
};

enum ending { ENDED_WELL, ENDED_FAILED, ENDED_CANCELLED, ENDED_LATE, ENDINGS };

struct engine_totals {
  uint64_t jobs, input_bytes, nanoseconds;
};

struct totals {
  uint64_t running, queued, connections;
  uint64_t ended[ENDINGS];
  struct engine_totals cpu, gpu;
  uint64_t host_buffers, gpu_buffers;  // in bytes
};

struct scheduler {
  const struct settings *settings;
  struct engine *cpu;
  struct gpus *gpus;
  struct programs *programs;
  void (*notify)(void *context);  // tells the loop thread to call scheduler_read_letters
  void *context;
  struct worker *workers;
  size_t worker_count;
  struct worker *loop_worker;  // for the small jobs that the loop thread runs itself

  pthread_mutex_t lock;
  pthread_cond_t wake;
  struct turn root;
  size_t spinning, sleeping;
  bool waking, stopping;
  STAILQ_HEAD(, letter) letters;
  unsigned urgency;
  bool notified;

  struct budget budget;
  struct page_pool cpu_pages, gpu_pages;
  uint64_t tick;
  struct user *users;
  struct tenant *house;  // for work that is no client's
  struct totals totals;

  _Alignas(64) atomic_bool has_work;  // a hint for spinning workers, on a cache line of its own
};

struct scheduler *scheduler_create(const struct settings *settings, void (*notify)(void *context),
                                   void *context, struct failure *failure);

// Runs what is still to run, then stops the workers. Every tenant must have been released.
void scheduler_destroy(struct scheduler *scheduler);

void scheduler_lock(struct scheduler *scheduler);

// Also wakes a worker, or the loop thread, if there is something for one.
void scheduler_unlock(struct scheduler *scheduler);

// For each tick.
void scheduler_help_stuck_users(struct scheduler *scheduler);

void work_init(struct work *work, struct tenant *tenant,
               void (*run)(struct work *work, struct worker *worker));

// The loop thread is woken when the urgency of the letters adds up to URGENT, or a worker runs out
// of work. So a stream of small batches costs few wake-ups.
enum { URGENT = 16 };

// With the lock held. A letter that is already on its way is read once.
void scheduler_post(struct scheduler *scheduler, struct letter *letter, unsigned urgency);

// For the loop thread.
void scheduler_read_letters(struct scheduler *scheduler);
