// A slow call that the loop thread has a worker make, once.
#pragma once

#include "daemon/jobs/scheduler.h"

struct chore {
  struct work work;
  struct letter letter;
  void (*perform)(struct chore *chore);  // on a worker, without the lock
  void (*finish)(struct chore *chore);   // then on the loop thread
};

// With no `finish`, the chore is at the start of a block from malloc, which the worker frees.
void chore_start(struct chore *chore, struct tenant *tenant, void (*perform)(struct chore *),
                 void (*finish)(struct chore *));

// Calls function(argument) on a worker, or here if there is no memory even for that.
void chore_call(struct scheduler *scheduler, void (*function)(void *), void *argument);

// Closing a client's file can block.
void chore_close_fd(struct scheduler *scheduler, int fd);
