#include "daemon/workers/routine.h"

#include <unistd.h>

#include "daemon/workers/lock.h"

struct deferred_call {
  struct routine routine;
  void (*function)(void *);
  void *argument;
};

static void routine_run(struct work *work, size_t worker) {
  (void)worker;
  struct routine *routine = CONTAINER_OF(work, struct routine, work);
  struct workers *workers = work->group->workers;
  routine->is_running = true;
  routine->is_woken = false;
  turn_want(&work->turn, false);
  workers_unlock(workers);
  enum progress progress = routine->step(routine);
  workers_lock(workers);

  routine->is_running = false;
  routine->is_over = progress == PROGRESS_DONE || progress == PROGRESS_FAILED;
  if (!routine->is_over) {
    turn_want(&work->turn, progress == PROGRESS_AGAIN || routine->is_woken);
  } else if (routine->completion.handle) {
    completion_post_locked(workers, &routine->completion, EVENT_OVER, URGENT);
  } else {
    free(routine);
  }
}

void routine_init(struct routine *routine, struct group *group,
                  enum progress (*step)(struct routine *),
                  void (*handle)(struct completion *, unsigned events)) {
  *routine = (struct routine){.completion.handle = handle, .step = step};
  work_init(&routine->work, group, routine_run);
}

void routine_wake_locked(struct routine *routine) {
  routine->is_woken = true;
  if (!routine->is_running && !routine->is_over) turn_want(&routine->work.turn, true);
}

void routine_wake(struct routine *routine) {
  struct workers *workers = routine->work.group->workers;
  workers_lock(workers);
  routine_wake_locked(routine);
  workers_unlock(workers);
}

static enum progress deferred_call_step(struct routine *routine) {
  struct deferred_call *call = CONTAINER_OF(routine, struct deferred_call, routine);
  call->function(call->argument);
  return PROGRESS_DONE;
}

void defer_call(struct group *group, void (*function)(void *), void *argument) {
  struct deferred_call *call = malloc(sizeof *call);
  if (!call) {
    function(argument);
    return;
  }
  routine_init(&call->routine, group, deferred_call_step, NULL);
  call->function = function;
  call->argument = argument;
  routine_wake(&call->routine);
}

static void close_fd(void *fd) {
  close((int)(intptr_t)fd);
}

void defer_close(struct group *group, int fd) {
  defer_call(group, close_fd, (void *)(intptr_t)fd);
}
