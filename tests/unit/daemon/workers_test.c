// Turns, routines and completions. A test that would hang if it failed ends at the case's timeout.
#include "daemon/workers/workers.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "daemon/workers/lock.h"
#include "daemon/workers/routine.h"
#include "tests/support/test.h"

enum { PER_USER = 2, ANN = 1, BOB };

static struct workers *workers;
static sem_t notified, entered, may_leave, served;

static void notify(void *context) {
  sem_post(context);
}

static void open_workers(void) {
  sem_init(&notified, 0, 0);
  sem_init(&entered, 0, 0);
  sem_init(&may_leave, 0, 0);
  sem_init(&served, 0, 0);
  workers = workers_create(PER_USER, notify, &notified, &(struct failure){0});
  ck_assert_ptr_nonnull(workers);
}

static void close_workers(void) {
  workers_stop(workers);
  workers_destroy(workers);
}

// Ann has three leaves and Bob one. Gives the letters of the next turns.
static struct turn root, users[2], leaves[4];
static const char *next_turns(size_t count) {
  static char order[16];
  memset(order, 0, sizeof order);
  for (size_t i = 0; i < count; i++) {
    const struct turn *turn = turn_next(&root);
    order[i] = *(turn ? &"abcX"[turn - leaves] : "-");
  }
  return order;
}

START_TEST(each_level_takes_turns) {
  turn_init(&root, NULL);
  for (size_t i = 0; i < 2; i++) turn_init(&users[i], &root);
  for (size_t i = 0; i < 4; i++) {
    turn_init(&leaves[i], &users[i == 3]);
    turn_want(&leaves[i], true);
  }
  ck_assert_str_eq(next_turns(8), "aXbXcXaX");
  turn_hold(&users[0], true);
  turn_want(&leaves[1], false);
  ck_assert_str_eq(next_turns(2), "XX");
  turn_want(&leaves[3], false);
  ck_assert_str_eq(next_turns(1), "-");
  turn_hold(&users[0], false);
  ck_assert_str_eq(next_turns(3), "cac");
}
END_TEST

static void hang(void *unused) {
  (void)unused;
  sem_post(&entered);
  sem_wait(&may_leave);
}

// Returns once another user has had a turn.
static void serve_bob(void) {
  defer_call(workers_user(workers, BOB), notify, &served);
  sem_wait(&served);
}

START_TEST(a_stuck_user_gets_one_more_worker_but_never_the_last) {
  enum { CALLS = 4 * PER_USER };
  for (int i = 0; i < CALLS; i++) defer_call(workers_user(workers, ANN), hang, NULL);
  for (int i = 0; i < PER_USER; i++) sem_wait(&entered);
  serve_bob();
  ck_assert_int_ne(sem_trywait(&entered), 0);
  workers_tick(workers);
  sem_wait(&entered);
  for (int i = 0; i < 5; i++) {
    workers_tick(workers);
    serve_bob();
  }
  ck_assert_int_ne(sem_trywait(&entered), 0);
  for (int i = 0; i < CALLS; i++) sem_post(&may_leave);
  for (int i = PER_USER + 1; i < CALLS; i++) sem_wait(&entered);
}
END_TEST

// It is done when it has seen `goal` gifts, and says of each step that it has been taken.
static struct {
  struct routine routine;
  atomic_int gifts, running;
  int goal, steps;
  bool overlapped;
  unsigned events;
} taker;

static enum progress taker_step(struct routine *routine) {
  (void)routine;
  taker.overlapped |= taker.running++ > 0;
  taker.steps++;
  enum progress progress = taker.gifts < taker.goal ? PROGRESS_BLOCKED : PROGRESS_DONE;
  sem_post(&entered);
  taker.running--;
  return progress;
}

static void taker_handle(struct completion *completion, unsigned events) {
  (void)completion;
  taker.events |= events;
}

static void taker_init(struct group *group, int goal, enum progress (*step)(struct routine *)) {
  memset(&taker, 0, sizeof taker);
  taker.goal = goal;
  routine_init(&taker.routine, group, step, taker_handle);
}

static void taker_await(unsigned events) {
  for (completions_run(workers); taker.events != events; completions_run(workers)) {
    sem_wait(&notified);
  }
}

// Many of the wakes come while the step that has just looked is still running.
START_TEST(a_routine_misses_no_wake_and_runs_on_one_worker) {
  taker_init(workers_user(workers, ANN), 500, taker_step);
  while (taker.gifts < taker.goal) {
    taker.gifts++;
    routine_wake(&taker.routine);
    sem_wait(&entered);
  }
  taker_await(EVENT_OVER);
  routine_wake(&taker.routine);
  serve_bob();
  ck_assert_int_eq(taker.steps, taker.goal);
  ck_assert(!taker.overlapped);
}
END_TEST

static enum progress wake_self(struct routine *routine) {
  if (++taker.steps == taker.goal) return PROGRESS_FAILED;
  routine_wake(routine);
  return PROGRESS_BLOCKED;
}

// The first is over before the loop thread has had enough of it.
START_TEST(the_loop_thread_takes_a_few_turns_and_workers_the_rest) {
  static struct group group;
  group_init(&group, workers_user(workers, ANN));
  taker_init(&group, _i ? 100 : 3, wake_self);
  routine_wake(&taker.routine);
  serve_bob();
  ck_assert_int_eq(taker.steps, 0);
  bool runs_here = true;
  group_start(&group, &runs_here);
  ck_assert(!runs_here);
  if (!_i) ck_assert_int_eq(taker.steps, taker.goal);
  taker_await(EVENT_OVER);
  ck_assert_int_eq(taker.steps, taker.goal);
}
END_TEST

static void repost(struct completion *completion, unsigned events) {
  taker.events = events;
  if (++taker.steps == 1) completion_post(workers, completion, 8, URGENT);
}

START_TEST(events_come_together_and_later_ones_wait_for_the_next_call) {
  struct completion completion = {.handle = repost};
  taker.steps = 0;
  completion_post(workers, &completion, 2, URGENT / 2);
  completion_post(workers, &completion, 4, URGENT / 2);
  sem_wait(&notified);
  completions_run(workers);
  ck_assert(taker.steps == 1 && taker.events == 6);
  sem_wait(&notified);
  completions_run(workers);
  completions_run(workers);
  ck_assert(taker.steps == 2 && taker.events == 8);
}
END_TEST

static void post_quietly(void *completion) {
  completion_post(workers, completion, 2, 1);
}

START_TEST(an_event_that_is_not_urgent_comes_when_a_worker_is_idle) {
  taker_init(workers_user(workers, ANN), 0, taker_step);
  defer_call(workers_user(workers, ANN), post_quietly, &taker.routine.completion);
  sem_wait(&notified);
  completions_run(workers);
  ck_assert_uint_eq(taker.events, 2);
}
END_TEST

static void count_call(void *count) {
  ++*(atomic_int *)count;
}

START_TEST(stopping_runs_what_is_left) {
  struct workers *own = workers_create(1, notify, &notified, &(struct failure){0});
  atomic_int calls = 0;
  for (uid_t i = 0; i < 300; i++) defer_call(workers_user(own, i % 3), count_call, &calls);
  workers_stop(own);
  ck_assert_int_eq(calls, 300);
  workers_destroy(own);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("workers");
  tcase_set_timeout(tests, 60);
  tcase_add_checked_fixture(tests, open_workers, close_workers);
  tcase_add_test(tests, each_level_takes_turns);
  tcase_add_test(tests, a_stuck_user_gets_one_more_worker_but_never_the_last);
  tcase_add_test(tests, a_routine_misses_no_wake_and_runs_on_one_worker);
  tcase_add_loop_test(tests, the_loop_thread_takes_a_few_turns_and_workers_the_rest, 0, 2);
  tcase_add_test(tests, events_come_together_and_later_ones_wait_for_the_next_call);
  tcase_add_test(tests, an_event_that_is_not_urgent_comes_when_a_worker_is_idle);
  tcase_add_test(tests, stopping_runs_what_is_left);
  Suite *suite = suite_create("workers");
  suite_add_tcase(suite, tests);
  return suite;
}
