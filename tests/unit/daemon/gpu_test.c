// How a GPU's lanes are shared and given back. The CPU engine stands in for the card.
#include "daemon/devices/gpu.h"

#include <pthread.h>
#include <stdatomic.h>

#include "daemon/base/basics.h"
#include "tests/support/test.h"

enum { LANES = 4, THREADS = 6, TURNS = 2000 };

static const struct settings settings = {
    .connection_fd = 3, .gpu_lanes = LANES, .gpu_chunk_size = 4096};
static struct gpu *gpu;
static atomic_int opened, closed, closed_at_trim, unloaded;
static atomic_bool card_is_full;
static time_t clock_seconds;  // unless it is 0, the clock stands still here

int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time) {
  *time = (struct timespec){.tv_sec = clock_seconds};
  return clock_seconds ? 0 : __real_clock_gettime(clock, time);
}

struct engine *__wrap_engine_open_cuda(int device, struct failure *failure) {
  (void)device;
  return engine_open_cpu(CPU_BEST, failure);
}

void __wrap_engine_trim(struct engine *engine) {
  (void)engine;
  closed_at_trim = closed;
}

struct lane *__real_lane_open(struct engine *engine, size_t chunk_size, struct failure *failure);
struct lane *__wrap_lane_open(struct engine *engine, size_t chunk_size, struct failure *failure) {
  if (card_is_full) {
    fail(failure, FAILURE_LIMIT, "the card is full");
    return NULL;
  }
  opened++;
  return __real_lane_open(engine, chunk_size, failure);
}

void __real_lane_close(struct lane *lane);
void __wrap_lane_close(struct lane *lane) {
  closed++;
  __real_lane_close(lane);
}

void __wrap_lane_unload(struct lane *lane) {
  (void)lane;
  unloaded++;
}

static void open_gpu(void) {
  opened = closed = closed_at_trim = unloaded = 0;
  card_is_full = false;
  gpu = gpu_create(&settings, 0, 0);
  ck_assert(gpu_open(gpu, &(struct failure){0}));
}

static void close_gpu(void) {
  ck_assert_uint_eq(gpu_load(gpu), 0);
  gpu_destroy(gpu);
  ck_assert_int_eq(closed, opened);
}

static void use_lanes(int count) {
  struct sized_lane lanes[LANES];
  for (int i = 0; i < count; i++) ck_assert(gpu_take_lane(gpu, 0, &lanes[i], &(struct failure){0}));
  for (int i = 0; i < count; i++) gpu_give_lane(gpu, lanes[i]);
}

// A time that is after all that has happened, and not after anything that follows.
static uint64_t moment(void) {
  uint64_t start = clock_now(), now = start;
  while (now == start) now = clock_now();
  return now;
}

START_TEST(an_idle_gpu_keeps_one_new_lane) {
  ck_assert(!gpu_has_stale_lane(gpu, moment()));
  use_lanes(LANES);
  ck_assert(gpu_has_stale_lane(gpu, moment()));
  gpu_trim(gpu, moment());
  ck_assert_int_eq(closed_at_trim, LANES);
  ck_assert_int_eq(opened, LANES + 1);
  ck_assert(!gpu_has_stale_lane(gpu, moment()));
  use_lanes(LANES);
}
END_TEST

START_TEST(lanes_in_use_lately_stay) {
  use_lanes(LANES);
  uint64_t before = moment();
  use_lanes(2);
  gpu_trim(gpu, before);
  ck_assert_int_eq(closed_at_trim, LANES - 2);
  ck_assert_int_eq(opened, LANES);
  ck_assert(!gpu_has_stale_lane(gpu, before));
}
END_TEST

START_TEST(a_full_card_keeps_its_last_lane) {
  use_lanes(LANES);
  card_is_full = true;
  gpu_trim(gpu, moment());
  ck_assert_int_eq(closed_at_trim, LANES - 1);
  use_lanes(1);
}
END_TEST

static bool park(struct parking *parking) {
  struct sized_lane lane;
  ck_assert(gpu_take_lane(gpu, 0, &lane, &(struct failure){0}));
  if (gpu_park_lane(gpu, parking, lane)) return true;
  gpu_give_lane(gpu, lane);
  return false;
}

START_TEST(workers_keep_half_of_the_lanes) {
  struct parking parkings[LANES];
  ck_assert(!park(&parkings[0]));
  use_lanes(LANES);
  for (int i = 0; i < LANES; i++) ck_assert(park(&parkings[i]) == (i < LANES / 2));
  for (int i = 0; i < LANES / 2; i++) gpu_give_lane(gpu, gpu_unpark_lane(gpu, &parkings[i]));
}
END_TEST

START_TEST(a_lane_that_stays_parked_is_taken_back) {
  struct parking old, recent;
  use_lanes(LANES);
  clock_seconds = 1;
  ck_assert(park(&old) && !gpu_has_stale_lane(gpu, 0));
  clock_seconds = 3;
  ck_assert(park(&recent) && gpu_has_stale_lane(gpu, 0));
  gpu_trim(gpu, 0);
  ck_assert(unloaded == 1 && closed == 0 && !gpu_has_stale_lane(gpu, 0));
  use_lanes(LANES - 1);
  ck_assert_ptr_null(gpu_unpark_lane(gpu, &old).lane);
  struct sized_lane kept = gpu_unpark_lane(gpu, &recent);
  ck_assert_ptr_nonnull(kept.lane);
  gpu_give_lane(gpu, kept);
  clock_seconds = 0;  // Check times the test by this clock too
}
END_TEST

static void *take_turns(void *failed) {
  for (int i = 0; i < TURNS; i++) {
    struct sized_lane lane;
    if (!gpu_take_lane(gpu, 0, &lane, &(struct failure){0})) return failed;
    gpu_give_lane(gpu, lane);
    gpu_trim(gpu, clock_now());
    card_is_full = i % 3 == 0;
  }
  return NULL;
}

START_TEST(workers_get_lanes_while_others_trim) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    ck_assert_int_eq(pthread_create(&threads[i], NULL, take_turns, gpu), 0);
  }
  for (int i = 0; i < THREADS; i++) {
    void *failed;
    pthread_join(threads[i], &failed);
    ck_assert_ptr_null(failed);
  }
  ck_assert_int_ge(opened - closed, 1);
  ck_assert_int_le(opened - closed, LANES);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("lanes");
  tcase_set_timeout(tests, 60);
  tcase_add_checked_fixture(tests, open_gpu, close_gpu);
  tcase_add_test(tests, an_idle_gpu_keeps_one_new_lane);
  tcase_add_test(tests, lanes_in_use_lately_stay);
  tcase_add_test(tests, a_full_card_keeps_its_last_lane);
  tcase_add_test(tests, workers_keep_half_of_the_lanes);
  tcase_add_test(tests, a_lane_that_stays_parked_is_taken_back);
  tcase_add_test(tests, workers_get_lanes_while_others_trim);
  Suite *suite = suite_create("gpu");
  suite_add_tcase(suite, tests);
  return suite;
}
