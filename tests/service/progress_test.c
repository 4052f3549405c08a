// Jobs that depend on each other all advance, and one that can only wait in vain is told so.
//
// The daemons here have a sixth of the usual memory, and so a sixth of the jobs or of their size.
#include <fcntl.h>
#include <unistd.h>

#include "tests/service/trial.h"
#include "tests/service/watch.h"
#include "tests/socket/pack.h"

#define RECORDS CLEAVE_OPTIONS(.result = CLEAVE_RECORDS)
#define COUNT CLEAVE_OPTIONS(.result = CLEAVE_COUNT)
#define SKIPPING CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .invalid = CLEAVE_INVALID_SKIP)

static const char LINE[] = "a line of a log, which has sixty-four bytes with its line feed.\n";

// Many workers read far ahead, which is the harder case.
static struct watch watch_start_small(void) {
  return watch_start(daemon_path(), ARGUMENTS("--memory", "128M", "--workers", "8"));
}

// Releases the next batch and adds up its data, or returns false at the end.
static bool job_read_batch(struct cleave_job *job, uint64_t *size) {
  const struct cleave_batch *batch;
  struct cleave_error error = {0};
  enum cleave_step step = cleave_next(job, CLEAVE_FOREVER, &batch, &error);
  assert_done(&error);
  if (step == CLEAVE_DONE) return false;
  *size += batch->data_size;
  cleave_release(batch);
  return true;
}

static struct cleave_job *job_start_and_stall(struct cleave_client *client, int file,
                                              const struct cleave_options *options) {
  struct cleave_job *job = job_start(client, CLEAVE_FD(file), options);
  ck_assert(job_read_batch(job, &(uint64_t){0}));
  return job;
}

static void transduce_into(struct cleave_client *client, int file, int output) {
  struct cleave_job *job =
      job_start(client, CLEAVE_FD(file),
                CLEAVE_OPTIONS(.result = CLEAVE_OUTPUT_BYTES, .machine = "newlines"));
  struct cleave_error error = {0};
  for (const struct cleave_batch *batch;
       cleave_next(job, CLEAVE_FOREVER, &batch, &error) == CLEAVE_BATCH; cleave_release(batch)) {
    ck_assert(write(output, batch->data, batch->data_size) == (ssize_t)batch->data_size);
  }
  assert_done(&error);
}

// cleave transduce | cleave split --count
static void assert_pipeline_runs(const struct server *server, int user, int file, uint64_t lines) {
  int ends[2];
  ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
  pid_t writer = process_fork();
  if (writer == 0) {
    transduce_into(server_connect_as(server, user), file, ends[1]);
    _exit(0);
  }
  close(ends[1]);
  struct cleave_client *client = server_connect_as(server, user);
  struct outcome outcome = outcome_of(job_start(client, CLEAVE_FD(ends[0]), COUNT), CLEAVE_COUNT);
  assert_done(&outcome.error);
  ck_assert_uint_eq(outcome.report.count, lines);
  ck_assert_int_eq(process_wait(writer), 0);
  cleave_disconnect(client);
}

START_TEST(a_pipeline_runs_alone_and_beside_unread_checks) {
  enum { LINES = IS_SANITIZED ? 60000 : 750000, UNREAD_JOBS = 256 / 6 + 1 };
  struct watch watch = watch_start_small();
  int file = file_holding(blob_repeat(LINE, LINES));
  assert_pipeline_runs(&watch.server, 0, file, LINES);

  struct cleave_client *hoarder = server_connect(&watch.server);
  for (int i = 0; i < UNREAD_JOBS; i++) job_start_and_stall(hoarder, file, SKIPPING);
  assert_pipeline_runs(&watch.server, 1, file, LINES);
  cleave_disconnect(hoarder);
  watch_stop_within_bound(&watch);
}
END_TEST

// As `paste` reads files of `zstd --long`, and as a merge reads many of plain `zstd`.
static const struct {
  int count, window_log;
  uint64_t size;
} STREAMS[] = {{3, 24, 20 * MIB}, {200 / 6 + 1, 21, 3 * MIB}};

// Each stream's first batch is read before the next is opened. They are cut short after `size`
// bytes, so that none gives its memory back early.
START_TEST(streams_are_read_in_step) {
  enum { MOST_STREAMS = 40 };
  struct watch watch = watch_start_small();
  struct cleave_client *client = server_connect(&watch.server);
  int file = file_of_packed_run('x', GIB, STREAMS[_i].window_log), count = STREAMS[_i].count;
  struct cleave_job *jobs[MOST_STREAMS];
  uint64_t sizes[MOST_STREAMS] = {0};
  for (int i = 0; i < count; i++) jobs[i] = job_start_and_stall(client, file, RECORDS);
  for (uint64_t mark = 0; mark <= STREAMS[_i].size / (IS_SANITIZED ? 12 : 1); mark += MIB / 16) {
    for (int i = 0; i < count; i++) {
      while (sizes[i] < mark) ck_assert(job_read_batch(jobs[i], &sizes[i]));
    }
  }
  cleave_disconnect(client);
  watch_stop_within_bound(&watch);
}
END_TEST

START_TEST(a_window_as_large_as_the_memory_is_read) {
  struct watch watch = watch_start_small();
  struct cleave_client *client = server_connect(&watch.server);
  struct cleave_job *job = job_start_and_stall(client, file_of_packed_run('x', GIB, 27), RECORDS);
  for (uint64_t size = 0; size < (IS_SANITIZED ? 4 : 160) * MIB;)
    ck_assert(job_read_batch(job, &size));
  cleave_disconnect(client);
  watch_stop_within_bound(&watch);
}
END_TEST

START_TEST(checks_of_long_records_take_turns) {
  enum { JOBS = 8 };
  const uint64_t size = (IS_SANITIZED ? 2 : 20) * MIB;
  struct watch watch = watch_start(
      daemon_path(), ARGUMENTS("--memory", IS_SANITIZED ? "32M" : "96M", "--workers", "8"));
  struct cleave_client *client = server_connect(&watch.server);
  int file = file_of_zeros(size);
  uint64_t sizes[JOBS] = {0};
  for (size_t i = 0; i < JOBS; i++) {
    job_start(client, CLEAVE_FD(file),
              CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .invalid = CLEAVE_INVALID_SKIP,
                             .context = &sizes[i]));
  }
  for (struct cleave_job *job; cleave_wait(client, CLEAVE_FOREVER, &job, NULL) && job;) {
    if (!job_read_batch(job, cleave_job_report(job)->context)) cleave_job_close(job);
  }
  for (size_t i = 0; i < JOBS; i++) ck_assert_uint_eq(sizes[i], size);
  cleave_disconnect(client);
  watch_stop_within_bound(&watch);
}
END_TEST

// The decoders leave room for a record, but not for the longest that there might be. With more
// workers, the stalled jobs' read-ahead would sometimes take that room.
START_TEST(checks_go_on_beside_decoders_that_fill_the_memory) {
  enum { JOBS = 3 };
  struct watch watch = watch_start(daemon_path(), ARGUMENTS("--memory", "64M", "--workers", "1"));
  struct cleave_client *client = server_connect(&watch.server);
  int endless = file_of_packed_run('x', GIB, 24), file = file_of_packed_run('x', 2 * MIB, 24);
  for (size_t i = 1; i < JOBS; i++) job_start_and_stall(client, endless, RECORDS);
  struct outcome outcome = outcome_of(job_start(client, CLEAVE_FD(file), SKIPPING), CLEAVE_RECORDS);
  assert_done(&outcome.error);
  ck_assert_uint_eq(outcome.data.size, 2 * MIB);
  cleave_disconnect(client);
  watch_stop_within_bound(&watch);
}
END_TEST

// A job that waits, on a daemon of its own.
struct waiter {
  struct watch watch;
  struct cleave_client *client;
  struct cleave_job *job;
};

static struct waiter waiter_connect(const char *program, const char *const *flags) {
  struct waiter waiter = {.watch = watch_start(program, flags)};
  waiter.client = server_connect(&waiter.watch.server);
  return waiter;
}

static struct waiter waiter_behind_stalled_jobs(const char *flag, const char *value) {
  struct waiter waiter = waiter_connect(daemon_path(), ARGUMENTS(flag, value));
  int file = file_of_packed_run('x', GIB, 24);
  for (int i = 0; i < 2; i++) job_start_and_stall(waiter.client, file, RECORDS);
  waiter.job = job_start(waiter.client, CLEAVE_FD(file), COUNT);
  AWAIT(server_figure(&waiter.watch.server, "jobs_waiting") == 1);
  return waiter;
}

static struct waiter waiter_behind_slow_reads(struct fault_plan *plan) {
  plan->reads_hang_from = MIB;
  struct waiter waiter =
      waiter_connect(FAULTY_DAEMON, ARGUMENTS("--workers", "1", "--user-running", "4"));
  int file = file_of_zeros(4 * MIB);
  for (int i = 0; i < 5; i++) waiter.job = job_start(waiter.client, CLEAVE_FD(file), COUNT);
  AWAIT(plan->hanging_calls == 2);
  return waiter;
}

// It fails with these words, or with NULL it succeeds.
static void waiter_finish(struct waiter *waiter, const char *words) {
  struct cleave_error error = {0};
  cleave_finish(waiter->job, &error);
  if (words) assert_error(&error, CLEAVE_ERROR_LIMIT, words);
  if (!words) assert_done(&error);
  ck_assert_uint_eq(server_figure(&waiter->watch.server, "jobs_waiting"), 0);
  cleave_disconnect(waiter->client);
  watch_stop(&waiter->watch);
}

// The cases are one test, so that they share the nine seconds.
START_TEST(a_job_that_waits_in_vain_fails_and_names_the_limit) {
  struct fault_plan *plan = plan_create(0);
  struct waiter patient = waiter_behind_slow_reads(plan);
  struct waiter for_memory = waiter_behind_stalled_jobs("--memory", "48M");
  struct waiter for_turn = waiter_behind_stalled_jobs("--user-running", "2");
  struct waiter too_large = waiter_connect(daemon_path(), ARGUMENTS("--memory", "32M"));
  too_large.job = job_start(too_large.client, CLEAVE_FD(file_of_zeros(40 * MIB)), SKIPPING);

  waiter_finish(&for_memory, "stalled jobs hold, of 48 MiB in all (cleaved --memory)");
  waiter_finish(&for_turn, "stalled (cleaved --user-running)");
  waiter_finish(&too_large, "MiB at once");
  plan->reads_hang_from = 0;
  waiter_finish(&patient, NULL);
}
END_TEST

void progress_add_tests(TCase *tests) {
  tcase_add_test(tests, a_pipeline_runs_alone_and_beside_unread_checks);
  tcase_add_loop_test(tests, streams_are_read_in_step, 0, sizeof STREAMS / sizeof *STREAMS);
  tcase_add_test(tests, a_window_as_large_as_the_memory_is_read);
  tcase_add_test(tests, checks_of_long_records_take_turns);
  tcase_add_test(tests, checks_go_on_beside_decoders_that_fill_the_memory);
  tcase_add_test(tests, a_job_that_waits_in_vain_fails_and_names_the_limit);
}
