// Inputs far larger than memory give a result or a named limit, and the daemon does not grow.
#include <string.h>
#include <unistd.h>

#include "tests/service/watch.h"
#include "tests/socket/pack.h"

static const uint64_t HUGE_SIZE = IS_SANITIZED ? GIB / 4 : 50 * UINT64_C(1000000000);

static struct watch watch;

static void watch_begin(void) {
  watch = watch_start(daemon_path(), ARGUMENTS("--workers", "4"));
}

// A held record of 64 MiB and a zstd window fit in this, on top of the chunks in flight.
static void watch_end(void) {
  watch_assert_growth(&watch, (test_engine == CLEAVE_ENGINE_CUDA ? 512 : 256) * MIB);
  watch_stop(&watch);
}

// Takes over `fd`.
static struct outcome job_watch(int fd, const struct cleave_options *options) {
  struct cleave_client *client = server_connect(&watch.server);
  struct cleave_job *job = job_start(client, CLEAVE_FD(fd), options);
  close(fd);
  struct outcome outcome = {0};
  for (enum cleave_step step = CLEAVE_AGAIN; step > CLEAVE_DONE; watch_sample(&watch)) {
    const struct cleave_batch *batch;
    step = cleave_next(job, 20, &batch, &outcome.error);
    if (step != CLEAVE_BATCH) continue;
    outcome_add_batch(&outcome, batch, options->result);
    cleave_release(batch);
  }
  outcome.report = *cleave_job_report(job);
  cleave_disconnect(client);
  return outcome;
}

static int pipe_of_endless(char byte) {
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  if (process_fork() == 0) {
    static char run[1 << 16];
    close(ends[0]);
    memset(run, byte, sizeof run);
    while (write(ends[1], run, sizeof run) > 0) continue;
    _exit(0);
  }
  close(ends[1]);
  return ends[0];
}

START_TEST(one_record_of_fifty_gigabytes) {
  watch_begin();
  int fd = _i ? file_of_packed_run('x', HUGE_SIZE, 20) : file_of_zeros(HUGE_SIZE);
  struct outcome outcome = job_watch(fd, CLEAVE_OPTIONS());
  assert_done(&outcome.error);
  blob_assert_equal(outcome.values, blob_of((uint64_t[]){0, HUGE_SIZE}, 16), "offsets");
  watch_end();
}
END_TEST

START_TEST(what_must_be_held_has_a_named_limit) {
  watch_begin();
  const struct cleave_options *skipping =
      CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .invalid = CLEAVE_INVALID_SKIP);
  struct outcome outcome = job_watch(file_of_zeros(HUGE_SIZE), skipping);
  assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "--max-record-size");
  outcome = job_watch(file_of_packed_run('x', HUGE_SIZE, 20), skipping);
  assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "--max-record-size");
  outcome = job_watch(file_of_packed_run('x', HUGE_SIZE, 30), CLEAVE_OPTIONS());
  assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "--max-zstd-window");
  watch_end();
}
END_TEST

START_TEST(endless_bracket) {
  watch_begin();
  struct outcome outcome =
      job_watch(pipe_of_endless('['),
                CLEAVE_OPTIONS(.machine = "json-tokens", .result = CLEAVE_OUTPUT_BYTES));
  assert_error(&outcome.error, CLEAVE_ERROR_INPUT, "1024");
  outcome = job_watch(pipe_of_endless('['), CLEAVE_OPTIONS(.format = "json", .result = CLEAVE_COUNT,
                                                           .invalid = CLEAVE_INVALID_FAIL));
  ck_assert_int_eq(outcome.error.reason, CLEAVE_REASON_DEPTH);

  // A split only counts brackets, so it has no limit to meet.
  outcome = job_watch(file_of_packed_run('[', HUGE_SIZE / 100, 20),
                      CLEAVE_OPTIONS(.format = "json", .result = CLEAVE_COUNT));
  ck_assert_int_eq(outcome.error.code, CLEAVE_ERROR_INPUT);
  ck_assert_int_eq(outcome.error.position, 0);
  watch_end();
}
END_TEST

void huge_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, one_record_of_fifty_gigabytes, 0, 2);
  tcase_add_test(tests, what_must_be_held_has_a_named_limit);
  tcase_add_test(tests, endless_bracket);
}
