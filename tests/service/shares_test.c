// What one user can take of the daemon is bounded, and one job's trouble spares the user's others.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/service/trial.h"
#include "tests/service/watch.h"
#include "tests/socket/pack.h"

START_TEST(jobs_with_large_zstd_windows_take_turns) {
  enum { JOBS = 12, WINDOW_LOG = 24 };
  struct watch watch = watch_start(daemon_path(), ARGUMENTS("--memory", "48M", "--workers", "2"));
  struct cleave_client *client = server_connect(&watch.server);
  int file = file_of_packed_run('\n', 2 << WINDOW_LOG, WINDOW_LOG);

  // Nobody reads these, so two keep their windows and the third waits.
  struct cleave_job *stalled[3], *jobs[JOBS];
  const struct cleave_batch *batch;
  for (size_t i = 0; i < 3; i++) {
    stalled[i] = job_start(client, CLEAVE_FD(file), CLEAVE_OPTIONS());
    if (i < 2)
      ck_assert_int_eq(cleave_next(stalled[i], CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  }
  for (size_t i = 0; i < JOBS; i++) {
    jobs[i] = job_start(client, CLEAVE_FD(file), CLEAVE_OPTIONS(.result = CLEAVE_COUNT));
  }
  assert_serves(&watch.server);
  ck_assert_int_eq(cleave_next(jobs[0], 100, &batch, NULL), CLEAVE_AGAIN);
  for (size_t i = 3; i-- > 0;) cleave_job_close(stalled[i]);
  for (size_t i = 0; i < JOBS; i++) {
    ck_assert(cleave_finish(jobs[i], NULL));
    ck_assert_uint_eq(cleave_job_report(jobs[i])->count, 2 << WINDOW_LOG);
    watch_sample(&watch);
  }
  watch_assert_growth(&watch, 64 * MIB);
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

START_TEST(a_held_record_waits_for_the_memory_of_another) {
  struct watch watch = watch_start(daemon_path(), ARGUMENTS("--memory", "48M", "--workers", "2"));
  struct cleave_client *client = server_connect(&watch.server);
  const struct cleave_options *holding =
      CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .invalid = CLEAVE_INVALID_SKIP);
  struct blob record = blob_repeat("x", 24 * MIB);
  blob_add_text(&record, "\n");
  int file = file_holding(record);
  // Alone it fits, and its share is free again afterwards.
  for (int i = 0; i < 2; i++) {
    struct outcome alone = outcome_of(job_start(client, CLEAVE_FD(file), holding), CLEAVE_RECORDS);
    assert_done(&alone.error);
  }

  const struct cleave_batch *batch;
  struct cleave_job *stalled = job_start(client, CLEAVE_FD(file), holding);
  ck_assert_int_eq(cleave_next(stalled, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  struct cleave_job *second = job_start(client, CLEAVE_FD(file), holding);
  AWAIT(server_figure(&watch.server, "jobs_waiting") == 1);
  cleave_job_close(stalled);
  struct outcome outcome = outcome_of(second, CLEAVE_RECORDS);
  assert_done(&outcome.error);
  blob_assert_equal(outcome.data, record, "the record");
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

START_TEST(queued_jobs_hold_half_of_the_memory_at_most) {
  struct watch watch =
      watch_start(daemon_path(), ARGUMENTS("--memory", "64M", "--user-running", "1"));
  struct cleave_client *client = server_connect(&watch.server);
  job_start_endless(client, 0);
  struct blob machine = blob_repeat("\n", 3 * MIB);
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.machine_text = {machine.data, machine.size});
  for (int i = 0; i < 10; i++) job_start(client, CLEAVE_MEMORY("", 0), options);
  struct outcome last =
      outcome_of(job_start(client, CLEAVE_MEMORY("", 0), options), CLEAVE_OFFSETS);
  assert_error(&last.error, CLEAVE_ERROR_LIMIT, "--memory");
  ck_assert_uint_eq(server_figure(&watch.server, "jobs_queued"), 10);
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

START_TEST(buffers_are_limited_in_number) {
  struct watch watch = watch_start(daemon_path(), ARGUMENTS("--user-buffers", "2"));
  struct cleave_client *client = server_connect(&watch.server);
  struct cleave_error error;
  struct cleave_buffer *first = cleave_buffer_create(client, 1, CLEAVE_ON_HOST, &error);
  ck_assert(first && cleave_buffer_create(client, 1, CLEAVE_ON_HOST, &error));
  ck_assert_ptr_null(cleave_buffer_create(client, 1, CLEAVE_ON_HOST, &error));
  assert_error(&error, CLEAVE_ERROR_LIMIT, "--user-buffers");
  cleave_buffer_close(first);
  ck_assert_ptr_nonnull(cleave_buffer_create(client, 1, CLEAVE_ON_HOST, &error));
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

START_TEST(file_that_hangs_holds_up_no_other_job) {
  struct fault_plan *plan = plan_create(0);
  plan->reads_hang_from = 2 * MIB;
  struct watch watch = watch_start(FAULTY_DAEMON, ARGUMENTS("--workers", "3"));
  struct cleave_client *client = server_connect(&watch.server);
  const struct cleave_options *counting = CLEAVE_OPTIONS(.result = CLEAVE_COUNT);
  struct cleave_job *stuck = job_start(client, CLEAVE_FD(file_of_zeros(64 * MIB)), counting);
  AWAIT(plan->hanging_calls == 3);
  ck_assert(cleave_finish(job_start(client, CLEAVE_FD(file_of_zeros(MIB)), counting), NULL));
  plan->reads_hang_from = 0;
  ck_assert(cleave_finish(stuck, NULL));
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

void shares_add_tests(TCase *tests) {
  tcase_add_test(tests, jobs_with_large_zstd_windows_take_turns);
  tcase_add_test(tests, a_held_record_waits_for_the_memory_of_another);
  tcase_add_test(tests, queued_jobs_hold_half_of_the_memory_at_most);
  tcase_add_test(tests, buffers_are_limited_in_number);
  tcase_add_test(tests, file_that_hangs_holds_up_no_other_job);
}
