// Jobs beside one another, and jobs that end early.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "tests/socket/sample.h"

static void assert_client_serves(void) {
  struct sample sample = sample_make(SAMPLE_CSV, 500000);
  sample_run(&sample, FROM_FILE, &sample.options);
}

enum { MANY_JOBS = 300 };

struct task {
  const struct sample *sample;
  struct outcome outcome;
};

static void tasks_start(struct task *tasks, size_t count, struct sample *samples) {
  for (int kind = 0; kind < SAMPLE_KINDS; kind++) samples[kind] = sample_make(kind, 200 << kind);
  samples[0] = sample_make(SAMPLE_NEWLINE, 200000);
  for (size_t i = 0; i < count; i++) {
    tasks[i] = (struct task){.sample = &samples[i % SAMPLE_KINDS]};
    struct blob text = tasks[i].sample->text;
    struct cleave_options options = tasks[i].sample->options;
    options.context = &tasks[i];
    int fd = i % 20 == 1 ? pipe_holding(text) : file_holding(text);
    job_start(test_client, i % 2 ? CLEAVE_FD(fd) : CLEAVE_MEMORY(text.data, text.size), &options);
    close(fd);
  }
}

// Returns whether that was the job's end.
static bool task_step(struct cleave_job *job) {
  struct task *task = cleave_job_report(job)->context;
  const struct cleave_batch *batch;
  enum cleave_step step = cleave_next(job, 0, &batch, &task->outcome.error);
  ck_assert_int_ne(step, CLEAVE_AGAIN);
  if (step == CLEAVE_BATCH) {
    outcome_add_batch(&task->outcome, batch, CLEAVE_OFFSETS);
    cleave_release(batch);
    return false;
  }
  task->outcome.report = *cleave_job_report(job);
  sample_check(task->sample, &task->sample->options, &task->outcome);
  cleave_job_close(job);
  return true;
}

START_TEST(many_jobs_on_one_connection) {
  static struct task tasks[MANY_JOBS];
  struct sample samples[SAMPLE_KINDS];
  tasks_start(tasks, MANY_JOBS, samples);
  size_t ended = 0;
  struct cleave_job *job;
  while (cleave_wait(test_client, CLEAVE_FOREVER, &job, NULL) && job) ended += task_step(job);
  ck_assert_uint_eq(ended, MANY_JOBS);
}
END_TEST

// The library never waits here, so a missed event would hang the test.
START_TEST(callers_own_loop_polls_the_descriptor) {
  static struct task tasks[MANY_JOBS / 4];
  struct sample samples[SAMPLE_KINDS];
  struct pollfd watch = {.fd = cleave_poll_fd(test_client, NULL), .events = POLLIN};
  ck_assert_int_eq(poll(&watch, 1, 0), 0);
  tasks_start(tasks, MANY_JOBS / 4, samples);
  for (size_t ended = 0; ended < MANY_JOBS / 4;) {
    ck_assert_int_eq(poll(&watch, 1, -1), 1);
    struct cleave_job *job;
    ck_assert(cleave_wait(test_client, 0, &job, NULL));
    if (job) ended += task_step(job);
  }
  ck_assert_int_eq(poll(&watch, 1, 0), 0);
}
END_TEST

START_TEST(many_connections) {
  enum { COUNT = 50 };
  struct sample sample = sample_make(SAMPLE_CSV, 100000);
  int fd = file_holding(sample.text);
  struct cleave_client *clients[COUNT];
  struct cleave_job *jobs[COUNT];
  for (size_t i = 0; i < COUNT; i++) {
    clients[i] = server_connect(&shared_server);
    jobs[i] = job_start(clients[i], CLEAVE_FD(fd), &sample.options);
  }
  for (size_t i = COUNT; i-- > 0;) {
    struct outcome outcome = outcome_of(jobs[i], CLEAVE_OFFSETS);
    sample_check(&sample, &sample.options, &outcome);
    cleave_disconnect(clients[i]);
  }
  close(fd);
}
END_TEST

START_TEST(unread_jobs_block_no_other) {
  struct cleave_job *unread[6];
  for (size_t i = 0; i < 6; i++) unread[i] = job_start_endless(test_client, 0);
  const struct cleave_batch *held;
  ck_assert_int_eq(cleave_next(unread[0], CLEAVE_FOREVER, &held, NULL), CLEAVE_BATCH);
  for (int round = 0; round < 5; round++) assert_client_serves();
  for (size_t i = 0; i < held->value_count; i++) {
    if (cleave_value(held, i) != (int64_t)i) ck_abort_msg("a held batch changed");
  }
}
END_TEST

START_TEST(batches_are_released_in_any_order) {
  struct cleave_job *job = job_start_endless(test_client, 0);
  int64_t next = 0;
  for (int round = 0; round < 20; round++) {
    const struct cleave_batch *batches[3];
    for (size_t i = 0; i < 3; i++) {
      ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batches[i], NULL), CLEAVE_BATCH);
    }
    for (size_t i = 0; i < 3; i++) {
      ck_assert_int_eq(cleave_value(batches[i], 0), next);
      next += (int64_t)batches[i]->value_count;
      ck_assert_int_eq(cleave_value(batches[i], batches[i]->value_count - 1), next - 1);
    }
    for (size_t i = 3; i-- > 0;) cleave_release(batches[i]);
  }
}
END_TEST

START_TEST(cancelled_job_fails) {
  struct cleave_job *job = job_start_endless(test_client, 0);
  const struct cleave_batch *batch;
  if (_i) ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  cleave_cancel(job);
  struct cleave_error error;
  ck_assert(!cleave_finish(job, &error));
  assert_error(&error, CLEAVE_ERROR_CANCELLED, "cancel");
  assert_client_serves();
}
END_TEST

START_TEST(closed_jobs_give_their_slots_back) {
  for (int round = 0; round < 40; round++) {
    struct cleave_job *job = job_start_endless(test_client, 0);
    const struct cleave_batch *batch;
    for (int i = 0; i < round % 4; i++) {
      ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
    }
    cleave_job_close(job);
  }
  assert_client_serves();
}
END_TEST

START_TEST(deadline_ends_a_running_or_a_blocked_job) {
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  struct cleave_job *job =
      _i ? job_start(test_client, CLEAVE_FD(ends[0]), CLEAVE_OPTIONS(.deadline_ms = 30))
         : job_start_endless(test_client, 30);
  struct cleave_error error;
  ck_assert(!cleave_finish(job, &error));
  assert_error(&error, CLEAVE_ERROR_DEADLINE, "deadline");
}
END_TEST

START_TEST(slow_pipe_gives_records_as_they_come) {
  int ends[2];
  ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
  struct cleave_job *job =
      job_start(test_client, CLEAVE_FD(ends[0]), CLEAVE_OPTIONS(.result = CLEAVE_SPANS));
  const struct cleave_batch *batch;
  ck_assert_int_eq(cleave_next(job, 10, &batch, NULL), CLEAVE_AGAIN);
  assert_client_serves();

  ck_assert_int_eq(write(ends[1], "the first of many lines\nand", 27), 27);
  ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  ck_assert_int_eq(cleave_value(batch, 1), 24);
  close(ends[1]);
  struct outcome rest = outcome_of(job, CLEAVE_SPANS);
  assert_done(&rest.error);
  blob_assert_equal(rest.values, blob_of((int64_t[]){24, 27}, 16), "the last span");
}
END_TEST

START_TEST(shrinking_file_is_an_error) {
  int fd = file_holding((struct blob){0});
  ck_assert_int_eq(ftruncate(fd, (off_t)1 << 40), 0);
  struct cleave_job *job = job_start(test_client, CLEAVE_FD(fd), CLEAVE_OPTIONS());
  ck_assert_int_eq(ftruncate(fd, 1 << 20), 0);
  struct cleave_error error;
  ck_assert(!cleave_finish(job, &error));
  assert_error(&error, CLEAVE_ERROR_IO, "shr");
  close(fd);
}
END_TEST

void jobs_add_tests(TCase *tests) {
  tcase_add_test(tests, many_jobs_on_one_connection);
  tcase_add_test(tests, callers_own_loop_polls_the_descriptor);
  tcase_add_test(tests, many_connections);
  tcase_add_test(tests, unread_jobs_block_no_other);
  tcase_add_test(tests, batches_are_released_in_any_order);
  tcase_add_loop_test(tests, cancelled_job_fails, 0, 2);
  tcase_add_test(tests, closed_jobs_give_their_slots_back);
  tcase_add_loop_test(tests, deadline_ends_a_running_or_a_blocked_job, 0, 2);
  tcase_add_test(tests, slow_pipe_gives_records_as_they_come);
  tcase_add_test(tests, shrinking_file_is_an_error);
}
