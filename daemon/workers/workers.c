#include "daemon/workers/workers.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "daemon/workers/lock.h"

// A busy job is often without a turn for a microsecond, while one worker claims a chunk. Sleeping
// through that would cost a whole chunk's time.
#define SPIN_TIME (20 * MICROSECOND)

// The lock is held for well under a microsecond, and a sleep on it costs tens.
enum { LOCK_TRIES = 200 };

// Threads beyond one user's limit: one to lend a user whose reads hang, and one for other users.
enum { SPARE_WORKERS = 2 };

// A small job takes five: a pass of three, and one on each side of that.
enum { MOST_TURNS_ON_LOOP = 8 };

struct user {
  struct user *next;
  uid_t uid;
  struct group group;
  size_t busy_workers;
  bool has_moved;  // a turn has ended since the last tick
  bool is_stuck;   // all of its workers are in turns that do not end, so it may have one more
};

struct thread {
  struct workers *workers;
  pthread_t id;
};

struct workers {
  size_t per_user, thread_count;
  struct thread *threads;
  void (*notify)(void *context);
  void *context;

  // Threads that want the lock spin on the two hints, which leaves their cache line to the holder.
  _Alignas(64) pthread_mutex_t lock;
  atomic_bool is_held, loop_wants_it;

  _Alignas(64) pthread_cond_t wake;
  _Alignas(64) struct turn root;
  struct user *users;
  size_t spinning, sleeping;
  bool waking, stopping;
  STAILQ_HEAD(, completion) completions;
  unsigned urgency;
  bool notified;

  _Alignas(64) atomic_bool has_work;  // a hint for spinning workers, on a cache line of its own
};

static _Thread_local bool is_worker;

static void spin_briefly(void) {
#ifdef __x86_64__
  for (int i = 0; i < 4; i++) __builtin_ia32_pause();
#endif
}

static bool hint_get(const atomic_bool *hint) {
  return atomic_load_explicit(hint, memory_order_relaxed);
}

static void hint_set(atomic_bool *hint, bool value) {
  if (hint_get(hint) != value) atomic_store_explicit(hint, value, memory_order_relaxed);
}

static bool workers_try_lock(struct workers *workers) {
  if (!is_worker) hint_set(&workers->loop_wants_it, true);
  bool must_wait = hint_get(&workers->is_held) || (is_worker && hint_get(&workers->loop_wants_it));
  return !must_wait && pthread_mutex_trylock(&workers->lock) == 0;
}

// The loop thread goes first: it serves every client, and would else wait behind all the workers.
void workers_lock(struct workers *workers) {
  int tries = 0;
  for (; tries < LOCK_TRIES && !workers_try_lock(workers); tries++) spin_briefly();
  if (tries == LOCK_TRIES) pthread_mutex_lock(&workers->lock);
  hint_set(&workers->is_held, true);
  if (!is_worker) hint_set(&workers->loop_wants_it, false);
}

// Each worker that wakes passes here before it works, and so wakes the next if there is more.
void workers_unlock(struct workers *workers) {
  bool has_work = turn_is_due(&workers->root);
  hint_set(&workers->has_work, has_work);
  bool wakes = has_work && workers->sleeping > 0 && !workers->spinning && !workers->waking;
  bool notifies = workers->urgency >= URGENT && !workers->notified;
  if (wakes) workers->waking = true;
  if (notifies) workers->notified = true;
  hint_set(&workers->is_held, false);
  pthread_mutex_unlock(&workers->lock);

  if (wakes) pthread_cond_signal(&workers->wake);
  if (notifies) workers->notify(workers->context);
}

void completion_post_locked(struct workers *workers, struct completion *completion, unsigned events,
                            unsigned urgency) {
  if (events && !completion->events) STAILQ_INSERT_TAIL(&workers->completions, completion, link);
  completion->events |= events;
  workers->urgency = smaller(workers->urgency + urgency, URGENT);
}

void completion_post(struct workers *workers, struct completion *completion, unsigned events,
                     unsigned urgency) {
  workers_lock(workers);
  completion_post_locked(workers, completion, events, urgency);
  workers_unlock(workers);
}

void completions_run(struct workers *workers) {
  workers_lock(workers);
  // Those that are posted meanwhile wait for the next call, so that the loop gets to its sockets.
  struct completion *completion = STAILQ_FIRST(&workers->completions);
  STAILQ_INIT(&workers->completions);
  workers->urgency = 0;
  workers->notified = false;
  while (completion) {
    struct completion *next = STAILQ_NEXT(completion, link);
    unsigned events = completion->events;
    completion->events = 0;
    workers_unlock(workers);
    completion->handle(completion, events);
    if (!next) return;
    completion = next;
    workers_lock(workers);
  }
  workers_unlock(workers);
}

struct group *workers_user(struct workers *workers, uid_t uid) {
  workers_lock(workers);
  struct user *user = workers->users;
  while (user && user->uid != uid) user = user->next;
  if (!user && (user = malloc(sizeof *user))) {
    *user = (struct user){workers->users, uid, .group = {.workers = workers, .user = user}};
    turn_init(&user->group.turn, &workers->root);
    workers->users = user;
  }
  workers_unlock(workers);
  return user ? &user->group : NULL;
}

void group_init(struct group *group, struct group *parent) {
  *group = (struct group){.workers = parent->workers, .user = parent->user};
  turn_init(&group->turn, &parent->turn);
  turn_hold(&group->turn, true);
}

void group_start(struct group *group, bool *runs_here) {
  struct workers *workers = group->workers;
  workers_lock(workers);
  if (runs_here && *runs_here) {
    workers->notified = true;  // the caller runs the completions next
    for (int i = 0; i < MOST_TURNS_ON_LOOP && *runs_here && turn_is_due(&group->turn); i++) {
      struct work *work = CONTAINER_OF(turn_next(&group->turn), struct work, turn);
      work->run(work, workers_count(workers) - 1);
    }
    *runs_here = false;
  }
  turn_hold(&group->turn, false);
  workers_unlock(workers);
}

void work_init(struct work *work, struct group *group, void (*run)(struct work *, size_t worker)) {
  *work = (struct work){.group = group, .run = run};
  turn_init(&work->turn, &group->turn);
}

bool work_has_help_locked(const struct work *work) {
  const struct workers *workers = work->group->workers;
  return work->group->user->busy_workers < workers->per_user &&
         workers->spinning + workers->sleeping > 0;
}

static void workers_spin(struct workers *workers, uint64_t until) {
  workers->spinning++;
  workers_unlock(workers);
  while (!hint_get(&workers->has_work) && clock_now() < until) {
    spin_briefly();
  }
  workers_lock(workers);
  workers->spinning--;
}

static bool workers_are_idle(const struct workers *workers) {
  return !turn_is_due(&workers->root) && !workers->stopping;
}

static void workers_await_work(struct workers *workers) {
  uint64_t until = clock_now() + SPIN_TIME;
  while (workers_are_idle(workers) && clock_now() < until) workers_spin(workers, until);
  if (workers_are_idle(workers) && workers->urgency > 0 && !workers->notified) {
    workers->urgency = URGENT;
    workers_unlock(workers);
    workers_lock(workers);
  }
  while (workers_are_idle(workers)) {
    workers->sleeping++;
    hint_set(&workers->is_held, false);
    pthread_cond_wait(&workers->wake, &workers->lock);
    hint_set(&workers->is_held, true);
    workers->sleeping--;
    workers->waking = false;
  }
}

static void work_take_turn(struct work *work, size_t worker) {
  struct user *user = work->group->user;
  size_t usual = work->group->workers->per_user;
  if (++user->busy_workers >= usual + user->is_stuck) turn_hold(&user->group.turn, true);
  work->run(work, worker);
  user->has_moved = true;
  if (--user->busy_workers < usual) user->is_stuck = false;
  turn_hold(&user->group.turn, false);
}

void workers_tick(struct workers *workers) {
  workers_lock(workers);
  for (struct user *user = workers->users; user; user = user->next) {
    if (!user->has_moved && user->busy_workers == workers->per_user) {
      user->is_stuck = true;
      turn_hold(&user->group.turn, false);
    }
    user->has_moved = false;
  }
  workers_unlock(workers);
}

static void *thread_main(void *argument) {
  struct thread *thread = argument;
  struct workers *workers = thread->workers;
  is_worker = true;
  workers_lock(workers);
  for (;;) {
    struct turn *turn = turn_next(&workers->root);
    if (turn) {
      work_take_turn(CONTAINER_OF(turn, struct work, turn), thread - workers->threads);
    } else if (workers->stopping) {
      break;
    } else {
      workers_await_work(workers);
    }
  }
  workers_unlock(workers);
  return NULL;
}

size_t workers_count(const struct workers *workers) {
  return workers->per_user + SPARE_WORKERS + 1;
}

static bool workers_start(struct workers *workers, struct failure *failure) {
  size_t count = workers->per_user + SPARE_WORKERS;
  workers->threads = allocate(count * sizeof *workers->threads, failure);
  for (; workers->threads && workers->thread_count < count; workers->thread_count++) {
    struct thread *thread = &workers->threads[workers->thread_count];
    thread->workers = workers;
    int error = pthread_create(&thread->id, NULL, thread_main, thread);
    if (error) return fail(failure, FAILURE_LIMIT, "cannot start a worker: %s", strerror(error));
  }
  return workers->threads != NULL;
}

struct workers *workers_create(size_t per_user, void (*notify)(void *context), void *context,
                               struct failure *failure) {
  struct workers *workers = aligned_alloc(_Alignof(struct workers), sizeof *workers);
  if (!workers) {
    fail_memory(failure);
    return NULL;
  }
  *workers = (struct workers){.per_user = per_user, .notify = notify, .context = context};
  pthread_mutex_init(&workers->lock, NULL);
  pthread_cond_init(&workers->wake, NULL);
  turn_init(&workers->root, NULL);
  STAILQ_INIT(&workers->completions);
  if (workers_start(workers, failure)) return workers;
  workers_stop(workers);
  workers_destroy(workers);
  return NULL;
}

void workers_stop(struct workers *workers) {
  workers_lock(workers);
  workers->stopping = true;
  workers_unlock(workers);
  pthread_cond_broadcast(&workers->wake);
  for (size_t i = 0; i < workers->thread_count; i++) pthread_join(workers->threads[i].id, NULL);
}

void workers_destroy(struct workers *workers) {
  for (struct user *user = workers->users, *next; user; user = next) {
    next = user->next;
    free(user);
  }
  pthread_cond_destroy(&workers->wake);
  pthread_mutex_destroy(&workers->lock);
  free(workers->threads);
  free(workers);
}
