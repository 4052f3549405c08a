// Workers, a ledger, and jobs that are no more than a holder with a share of a ring.
#pragma once

#include "daemon/memory/pages.h"
#include "daemon/memory/share.h"
#include "daemon/workers/lock.h"
#include "tests/support/test.h"

#define RIG_MEMORY (64 * MIB)
enum { RIG_WORKERS = 4, RIG_RUNNING = 3, RIG_QUEUED = 2 };

struct rig {
  struct workers *workers;
  struct ledger ledger;
  struct page_pool pool;
  struct completion shortage;
  int shortages;  // that completions_run has handled
};

extern struct rig rig;

// A fixture. Closing asserts that every charge has been refunded.
void rig_open(void);
void rig_close(void);

struct rig_job {
  struct holder holder;
  struct waker waker;
  int wakes;  // since it was queued
  struct ring ring;
  struct share share;
};

// Queues it, with a ring of its own. Closing asserts that it holds nothing.
void rig_job_open(struct rig_job *job, uid_t uid);
void rig_job_close(struct rig_job *job);

// Makes a call with the lock held.
#define LOCKED(call)             \
  do {                           \
    workers_lock(rig.workers);   \
    call;                        \
    workers_unlock(rig.workers); \
  } while (0)

// As ck_assert, which is too slow for a loop, since it reports each success.
#define REQUIRE(condition) \
  if (!(condition)) ck_abort_msg("%s", #condition)
