// Deadlines where the daemon is stopped, so that only the client can keep them.
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/socket/command.h"

enum { DEADLINE_MS = 20 };

static void server_pause(const struct server *server) {
  kill(server->pid, SIGSTOP);
  ck_assert_int_eq(waitpid(server->pid, NULL, WUNTRACED), server->pid);
}

// The connection must have lasted.
static void server_resume_and_stop(const struct server *server, struct cleave_client *client) {
  kill(server->pid, SIGCONT);
  struct outcome outcome =
      outcome_of(job_start(client, CLEAVE_MEMORY("a\nb", 3), CLEAVE_OPTIONS()), CLEAVE_OFFSETS);
  assert_done(&outcome.error);
  ck_assert_uint_eq(outcome.report.count, 2);
  cleave_disconnect(client);
  ck_assert_int_eq(server_stop(server, SIGTERM), 0);
}

static void assert_late(struct cleave_job *job, int timeout_ms) {
  struct cleave_error error;
  const struct cleave_batch *batch;
  ck_assert_int_eq(cleave_next(job, timeout_ms, &batch, &error), CLEAVE_FAILED);
  assert_error(&error, CLEAVE_ERROR_DEADLINE, "deadline");
}

enum way { BY_NEXT, BY_WAIT, BY_POLL, WAYS };

START_TEST(each_way_to_wait_keeps_the_deadline) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  struct cleave_client *client = server_connect(&server);
  server_pause(&server);
  const struct cleave_input *input = CLEAVE_MEMORY("a\n", 2);
  struct cleave_job *patient = job_start(client, input, CLEAVE_OPTIONS(.deadline_ms = 3600000));
  struct cleave_job *job = job_start(client, input, CLEAVE_OPTIONS(.deadline_ms = DEADLINE_MS));

  struct cleave_job *ready = job;
  if (_i == BY_WAIT) ck_assert(cleave_wait(client, CLEAVE_FOREVER, &ready, NULL));
  struct pollfd watch = {.fd = _i == BY_POLL ? cleave_poll_fd(client, NULL) : -1, .events = POLLIN};
  if (_i == BY_POLL) {
    ck_assert_int_eq(poll(&watch, 1, -1), 1);
    ck_assert(cleave_wait(client, 0, &ready, NULL));
  }
  ck_assert_ptr_eq(ready, job);
  assert_late(job, _i == BY_NEXT ? CLEAVE_FOREVER : 0);
  ck_assert_int_eq(poll(&watch, 1, 0), 0);

  kill(server.pid, SIGCONT);
  ck_assert(cleave_finish(patient, NULL));
  server_resume_and_stop(&server, client);
}
END_TEST

START_TEST(full_socket_does_not_hold_a_submission) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  struct cleave_client *client = server_connect(&server);
  server_pause(&server);
  struct blob text = blob_repeat("#", 4 << 20);
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.deadline_ms = DEADLINE_MS, .machine_text = {text.data, text.size});
  assert_late(job_start(client, CLEAVE_MEMORY("a", 1), options), 0);
  server_resume_and_stop(&server, client);
}
END_TEST

static bool supply_nothing(void *context, uint64_t data_size, uint64_t values_size,
                           struct cleave_output *output) {
  (void)context, (void)data_size, (void)values_size, (void)output;
  return false;
}

// Memory that is read twice is first copied into a buffer.
START_TEST(buffer_for_the_input_does_not_hold_a_submission) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  struct cleave_client *client = server_connect(&server);
  server_pause(&server);
  struct blob text = blob_repeat("a\n", 1 << 20);
  struct cleave_error error;
  ck_assert_ptr_null(
      cleave_submit(client, CLEAVE_MEMORY(text.data, text.size),
                    CLEAVE_OPTIONS(.deadline_ms = DEADLINE_MS, .supply = supply_nothing), &error));
  assert_error(&error, CLEAVE_ERROR_DEADLINE, "deadline");
  server_resume_and_stop(&server, client);
}
END_TEST

// The other job's end shows that this one's deadline is long past.
START_TEST(job_that_ended_in_time_may_be_read_late) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  struct cleave_client *client = server_connect(&server), *clock = server_connect(&server);
  const struct cleave_options *options = CLEAVE_OPTIONS(.deadline_ms = 1000);
  struct cleave_job *job = job_start(client, CLEAVE_MEMORY("a\n", 2), options);
  AWAIT(server_figure(&server, "jobs_done") > 0);
  server_pause(&server);
  assert_late(job_start(clock, CLEAVE_MEMORY("a\n", 2), options), CLEAVE_FOREVER);
  cleave_disconnect(clock);
  ck_assert(cleave_finish(job, NULL));
  server_resume_and_stop(&server, client);
}
END_TEST

START_TEST(command_keeps_the_deadline_during_the_hello) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  server_pause(&server);
  assert_fails(
      command_run(ARGUMENTS("split", "--deadline=20ms", "--socket", server.socket.text), -1), 1,
      "deadline");
  server_stop(&server, SIGKILL);
}
END_TEST

void deadline_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, each_way_to_wait_keeps_the_deadline, 0, WAYS);
  tcase_add_test(tests, full_socket_does_not_hold_a_submission);
  tcase_add_test(tests, buffer_for_the_input_does_not_hold_a_submission);
  tcase_add_test(tests, job_that_ended_in_time_may_be_read_late);
  tcase_add_test(tests, command_keeps_the_deadline_during_the_hello);
}
