// Work that runs on one worker at a time, in steps, and never sees the lock.
#pragma once

#include "daemon/base/progress.h"
#include "daemon/workers/workers.h"

// The event that a routine's completion gets last. It may be freed from then on.
enum { EVENT_OVER = 1 };

struct routine {
  struct work work;
  struct completion completion;
  enum progress (*step)(struct routine *routine);  // called until it is done or has failed
  bool is_running, is_woken, is_over;
};

// It takes its first step when it is woken. With no `handle`, it is at the start of a block from
// malloc, which is freed when it is over.
void routine_init(struct routine *routine, struct group *group,
                  enum progress (*step)(struct routine *),
                  void (*handle)(struct completion *, unsigned events));
void routine_wake(struct routine *routine);
void routine_wake_locked(struct routine *routine);  // for wakers

// Has a worker call function(argument), in the group's turn. If there is no memory even for that,
// it is called here.
void defer_call(struct group *group, void (*function)(void *), void *argument);

// Closing a client's file can block, so give the group of the client's user.
void defer_close(struct group *group, int fd);
