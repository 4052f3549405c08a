// Who work is for. A tenant is one connection, and all that it holds is charged to its user.
#pragma once

#include <sys/types.h>

#include "daemon/jobs/ring.h"
#include "daemon/jobs/turn.h"

#define NO_USER ((uid_t) - 1)

struct gpu;
struct scheduler;

struct user {
  struct user *next;
  uid_t uid;
  struct turn turn;
  uint64_t busy_workers, connections;
  bool has_moved;  // a turn has ended since the last tick
  bool is_stuck;   // all of its workers are in turns that do not end, so it may have one more
  uint64_t running, queued;  // jobs
  TAILQ_HEAD(, job) queue, window_queue;
  uint64_t buffer_count;

  // In bytes.
  uint64_t host_buffers, gpu_buffers;
  uint64_t windows;          // see window_share.h
  uint64_t submitted;        // the inline input and machine files of its jobs
  _Atomic uint64_t records;  // that are held for their verdict
};

struct tenant {
  struct scheduler *scheduler;
  struct user *user;
  struct turn turn;
  struct ring ring;
  struct gpu *_Atomic gpu;  // holds all of its GPU buffers, so that one job can use any of them
};

struct tenant *tenant_open(struct scheduler *scheduler, uid_t uid, struct failure *failure);

// Call it once the tenant has no job or chore left.
void tenant_close(struct tenant *tenant);

void users_destroy(struct user *users);
