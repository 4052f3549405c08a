// Locking is described in scheduler.h.
#include "daemon/jobs/scheduler.h"

#include <stdlib.h>
#include <string.h>

// A busy job is often without a turn for a microsecond, while one worker claims a chunk. Sleeping
// through that would cost a whole chunk's time.
#define SPIN_TIME (20 * MICROSECOND)

// The lock is held for well under a microsecond, and a sleep on it costs tens.
enum { LOCK_TRIES = 200 };

static void spin_briefly(void) {
#ifdef __x86_64__
  for (int i = 0; i < 4; i++) __builtin_ia32_pause();
#endif
}

void scheduler_lock(struct scheduler *scheduler) {
  for (int i = 0; i < LOCK_TRIES; i++) {
    if (pthread_mutex_trylock(&scheduler->lock) == 0) return;
    spin_briefly();
  }
  pthread_mutex_lock(&scheduler->lock);
}

// Each worker that wakes passes here before it works, and so wakes the next if there is more.
void scheduler_unlock(struct scheduler *scheduler) {
  bool has_work = turn_is_due(&scheduler->root);
  if (has_work != atomic_load_explicit(&scheduler->has_work, memory_order_relaxed)) {
    atomic_store_explicit(&scheduler->has_work, has_work, memory_order_relaxed);
  }
  bool wakes = has_work && scheduler->sleeping > 0 && !scheduler->spinning && !scheduler->waking;
  bool notifies = scheduler->urgency >= URGENT && !scheduler->notified;
  if (wakes) scheduler->waking = true;
  if (notifies) scheduler->notified = true;
  pthread_mutex_unlock(&scheduler->lock);

  if (wakes) pthread_cond_signal(&scheduler->wake);
  if (notifies) scheduler->notify(scheduler->context);
}

void scheduler_post(struct scheduler *scheduler, struct letter *letter, unsigned urgency) {
  if (!letter->posted) STAILQ_INSERT_TAIL(&scheduler->letters, letter, link);
  letter->posted = true;
  scheduler->urgency = smaller(scheduler->urgency + urgency, URGENT);
}

void scheduler_read_letters(struct scheduler *scheduler) {
  scheduler_lock(scheduler);
  // Letters that come meanwhile wait for the next call, so that the loop gets to its sockets.
  struct letter *letter = STAILQ_FIRST(&scheduler->letters);
  STAILQ_INIT(&scheduler->letters);
  scheduler->urgency = 0;
  scheduler->notified = false;
  while (letter) {
    struct letter *next = STAILQ_NEXT(letter, link);
    letter->posted = false;
    scheduler_unlock(scheduler);
    letter->read(letter);
    if (!next) return;
    letter = next;
    scheduler_lock(scheduler);
  }
  scheduler_unlock(scheduler);
}

void work_init(struct work *work, struct tenant *tenant,
               void (*run)(struct work *work, struct worker *worker)) {
  turn_init(&work->turn, &tenant->turn);
  work->tenant = tenant;
  work->run = run;
}

static void scheduler_spin(struct scheduler *scheduler, uint64_t until) {
  scheduler->spinning++;
  scheduler_unlock(scheduler);
  while (!atomic_load_explicit(&scheduler->has_work, memory_order_relaxed) && clock_now() < until) {
    spin_briefly();
  }
  scheduler_lock(scheduler);
  scheduler->spinning--;
}

static bool scheduler_is_idle(const struct scheduler *scheduler) {
  return !turn_is_due(&scheduler->root) && !scheduler->stopping;
}

static void scheduler_await_work(struct scheduler *scheduler) {
  uint64_t until = clock_now() + SPIN_TIME;
  while (scheduler_is_idle(scheduler) && clock_now() < until) scheduler_spin(scheduler, until);
  if (scheduler_is_idle(scheduler) && scheduler->urgency > 0 && !scheduler->notified) {
    scheduler->urgency = URGENT;
    scheduler_unlock(scheduler);
    scheduler_lock(scheduler);
  }
  while (scheduler_is_idle(scheduler)) {
    scheduler->sleeping++;
    pthread_cond_wait(&scheduler->wake, &scheduler->lock);
    scheduler->sleeping--;
    scheduler->waking = false;
  }
}

// There are more workers than a user may occupy, so one user's stuck reads never stop another.
static void worker_take_turn(struct worker *worker, struct work *work) {
  struct user *user = work->tenant->user;
  uint64_t usual = worker->scheduler->settings->workers;
  if (++user->busy_workers >= usual + user->is_stuck) turn_hold(&user->turn, true);
  work->run(work, worker);
  user->has_moved = true;
  if (--user->busy_workers < usual) user->is_stuck = false;
  turn_hold(&user->turn, false);
}

// One job whose file hangs can take all of its user's usual workers, but no more than those.
void scheduler_help_stuck_users(struct scheduler *scheduler) {
  scheduler_lock(scheduler);
  for (struct user *user = scheduler->users; user; user = user->next) {
    if (!user->has_moved && user->busy_workers == scheduler->settings->workers) {
      user->is_stuck = true;
      turn_hold(&user->turn, false);
    }
    user->has_moved = false;
  }
  scheduler_unlock(scheduler);
}

static void *worker_main(void *argument) {
  struct worker *worker = argument;
  struct scheduler *scheduler = worker->scheduler;
  scheduler_lock(scheduler);
  for (;;) {
    struct turn *turn = turn_next(&scheduler->root);
    if (turn) {
      worker_take_turn(worker, CONTAINER_OF(turn, struct work, turn));
    } else if (scheduler->stopping) {
      break;
    } else {
      scheduler_await_work(scheduler);
    }
  }
  scheduler_unlock(scheduler);
  return NULL;
}

static bool scheduler_start(struct scheduler *scheduler, struct failure *failure) {
  size_t count = scheduler->settings->workers + 2;
  scheduler->cpu = engine_open_cpu(CPU_BEST, failure);
  if (!scheduler->cpu) return false;
  scheduler->gpus = gpus_create(scheduler->settings);
  scheduler->programs = programs_create(scheduler->cpu);
  scheduler->workers = calloc(count + 1, sizeof *scheduler->workers);
  if (!scheduler->gpus || !scheduler->programs || !scheduler->workers) return fail_memory(failure);
  scheduler->house = tenant_open(scheduler, NO_USER, failure);
  if (!scheduler->house) return false;
  scheduler->loop_worker = &scheduler->workers[count];
  scheduler->loop_worker->scheduler = scheduler;

  for (; scheduler->worker_count < count; scheduler->worker_count++) {
    struct worker *worker = &scheduler->workers[scheduler->worker_count];
    worker->scheduler = scheduler;
    int error = pthread_create(&worker->thread, NULL, worker_main, worker);
    if (error) return fail(failure, FAILURE_LIMIT, "cannot start a worker: %s", strerror(error));
  }
  return true;
}

struct scheduler *scheduler_create(const struct settings *settings, void (*notify)(void *context),
                                   void *context, struct failure *failure) {
  struct scheduler *scheduler = aligned_alloc(_Alignof(struct scheduler), sizeof *scheduler);
  if (!scheduler) {
    fail_memory(failure);
    return NULL;
  }
  *scheduler = (struct scheduler){
      .settings = settings,
      .notify = notify,
      .context = context,
      .budget.limit = settings->memory,
  };
  pthread_mutex_init(&scheduler->lock, NULL);
  pthread_cond_init(&scheduler->wake, NULL);
  turn_init(&scheduler->root, NULL);
  STAILQ_INIT(&scheduler->letters);
  if (scheduler_start(scheduler, failure)) return scheduler;
  scheduler_destroy(scheduler);
  return NULL;
}

void scheduler_destroy(struct scheduler *scheduler) {
  scheduler_lock(scheduler);
  scheduler->stopping = true;
  scheduler_unlock(scheduler);
  pthread_cond_broadcast(&scheduler->wake);
  for (size_t i = 0; i < scheduler->worker_count; i++) {
    pthread_join(scheduler->workers[i].thread, NULL);
    sized_lane_close(&scheduler->workers[i].cpu_lane);
  }
  if (scheduler->loop_worker) sized_lane_close(&scheduler->loop_worker->cpu_lane);

  pages_destroy_all(scheduler->cpu_pages.idle);
  pages_destroy_all(scheduler->gpu_pages.idle);
  free(scheduler->house);
  users_destroy(scheduler->users);
  programs_destroy(scheduler->programs);
  gpus_destroy(scheduler->gpus);
  if (scheduler->cpu) engine_close(scheduler->cpu);
  pthread_cond_destroy(&scheduler->wake);
  pthread_mutex_destroy(&scheduler->lock);
  free(scheduler->workers);
  free(scheduler);
}
