#include "daemon/jobs/chore.h"

#include <stdlib.h>
#include <unistd.h>

struct call {
  struct chore chore;
  void (*function)(void *);
  void *argument;
};

static void chore_run(struct work *work, struct worker *worker) {
  struct chore *chore = CONTAINER_OF(work, struct chore, work);
  turn_want(&work->turn, false);
  scheduler_unlock(worker->scheduler);
  chore->perform(chore);
  scheduler_lock(worker->scheduler);
  if (chore->finish) {
    scheduler_post(worker->scheduler, &chore->letter, URGENT);
  } else {
    free(chore);
  }
}

static void chore_read(struct letter *letter) {
  struct chore *chore = CONTAINER_OF(letter, struct chore, letter);
  chore->finish(chore);
}

void chore_start(struct chore *chore, struct tenant *tenant, void (*perform)(struct chore *),
                 void (*finish)(struct chore *)) {
  *chore = (struct chore){.letter.read = chore_read, .perform = perform, .finish = finish};
  work_init(&chore->work, tenant, chore_run);
  scheduler_lock(tenant->scheduler);
  turn_want(&chore->work.turn, true);
  scheduler_unlock(tenant->scheduler);
}

static void call_perform(struct chore *chore) {
  struct call *call = CONTAINER_OF(chore, struct call, chore);
  call->function(call->argument);
}

void chore_call(struct scheduler *scheduler, void (*function)(void *), void *argument) {
  struct call *call = malloc(sizeof *call);
  if (!call) {
    function(argument);
    return;
  }
  *call = (struct call){.function = function, .argument = argument};
  chore_start(&call->chore, scheduler->house, call_perform, NULL);
}

static void close_fd(void *fd) {
  close((int)(intptr_t)fd);
}

void chore_close_fd(struct scheduler *scheduler, int fd) {
  chore_call(scheduler, close_fd, (void *)(intptr_t)fd);
}
