// How a daemon starts and stops, and the limits that it sets for each user.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/service/watch.h"
#include "tests/socket/sample.h"

enum { OTHER_USER = 65534 };

static bool server_accepts(const struct server *server) {
  struct cleave_client *client = cleave_connect(server->socket.text, NULL);
  cleave_disconnect(client);
  return client != NULL;
}

// It runs until `*feed` is closed.
static struct cleave_job *job_start_open(struct cleave_client *client, int *feed) {
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  ck_assert_int_eq(write(ends[1], "a\nb\nc", 5), 5);
  struct cleave_job *job =
      job_start(client, CLEAVE_FD(ends[0]), CLEAVE_OPTIONS(.result = CLEAVE_COUNT));
  close(ends[0]);
  *feed = ends[1];
  return job;
}

static void job_assert_ends_well(struct cleave_job *job, int feed) {
  close(feed);
  struct outcome outcome = outcome_of(job, CLEAVE_COUNT);
  assert_done(&outcome.error);
  ck_assert_uint_eq(outcome.report.count, 3);
}

START_TEST(stopping_daemon_finishes_its_jobs_and_takes_no_more) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  struct cleave_client *busy = server_connect(&server), *idle = server_connect(&server);
  int feed;
  struct cleave_job *job = job_start_open(busy, &feed);
  AWAIT(server_figure(&server, "jobs_running") == 1);
  kill(server.pid, SIGTERM);
  AWAIT(!server_accepts(&server));

  struct cleave_error error;
  ck_assert(!cleave_offsets(idle, CLEAVE_MEMORY("a\n", 2), NULL, &(size_t){0}, &error));
  ck_assert_int_eq(error.code, CLEAVE_ERROR_UNAVAILABLE);
  job_assert_ends_well(job, feed);
  ck_assert_int_eq(process_wait(server.pid), 0);
  ck_assert_int_ne(access(server.socket.text, F_OK), 0);
  cleave_disconnect(busy);
  cleave_disconnect(idle);
}
END_TEST

START_TEST(results_of_a_drained_job_outlive_the_daemon) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  struct cleave_client *client = server_connect(&server);
  struct sample sample = sample_make(SAMPLE_CSV, MIB);
  struct temp_path path = temp_file(sample.text.data, sample.text.size);
  struct cleave_options options = sample.options;
  options.result = CLEAVE_RECORDS;
  options.chunk_size = MIB / 16;
  struct cleave_job *job = job_start(client, CLEAVE_FD(open(path.text, O_RDONLY)), &options);
  AWAIT(server_figure(&server, "jobs_done") == 1);
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
  struct outcome outcome = outcome_of(job, CLEAVE_RECORDS);
  sample_check(&sample, &options, &outcome);
  cleave_disconnect(client);
}
END_TEST

START_TEST(job_that_outlasts_the_drain_fails) {
  struct server server = server_start(ARGUMENTS("--no-gpu", "--drain-timeout", "50ms"));
  struct cleave_client *client = server_connect(&server);
  int feed;
  struct cleave_job *job = job_start_open(client, &feed);
  AWAIT(server_figure(&server, "jobs_running") == 1);
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
  struct cleave_error error;
  ck_assert(!cleave_finish(job, &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, "shutting down");
  cleave_disconnect(client);
}
END_TEST

START_TEST(live_socket_is_left_alone_and_a_stale_one_replaced) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  const char *const *flags = ARGUMENTS("--no-gpu", "--socket", server.socket.text);
  struct process second = process_start(daemon_path(), flags, -1, -1, -1);
  struct ending ending = process_finish(&second);
  ck_assert_int_eq(ending.status, 3);
  ck_assert_ptr_nonnull(strstr(ending.errors.data, "another daemon"));
  assert_serves(&server);

  server_stop(&server, SIGKILL);
  ck_assert_int_eq(access(server.socket.text, F_OK), 0);
  server.pid = process_start(daemon_path(), flags, -1, -1, -1).pid;
  AWAIT(server_accepts(&server));
  assert_serves(&server);
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
}
END_TEST

START_TEST(jobs_past_the_limit_queue_and_then_are_refused) {
  struct watch watch =
      watch_start(daemon_path(), ARGUMENTS("--user-running", "1", "--user-queued", "1"));
  struct cleave_client *client = server_connect(&watch.server);
  int feeds[3];
  struct cleave_job *jobs[3];
  for (size_t i = 0; i < 3; i++) jobs[i] = job_start_open(client, &feeds[i]);
  struct cleave_error error;
  ck_assert(!cleave_finish(jobs[2], &error));
  assert_error(&error, CLEAVE_ERROR_LIMIT, "--user-queued");
  ck_assert_uint_eq(server_figure(&watch.server, "jobs_queued"), 1);
  for (size_t i = 0; i < 2; i++) job_assert_ends_well(jobs[i], feeds[i]);
  cleave_disconnect(client);
  watch_stop(&watch);
}
END_TEST

static void user_take_all(const struct server *server, struct cleave_client *client) {
  struct cleave_error error;
  job_start_endless(client, 0);
  ck_assert(cleave_buffer_create(client, MIB, CLEAVE_ON_HOST, NULL));
  ck_assert(!cleave_buffer_create(client, 1, CLEAVE_ON_HOST, &error));
  assert_error(&error, CLEAVE_ERROR_LIMIT, "--user-host-buffers");
  ck_assert(!cleave_connect(server->socket.text, &error));
  assert_error(&error, CLEAVE_ERROR_LIMIT, "--user-connections");
}

// The socket's folder is private, so the other user reaches the socket from inside it.
static bool user_become_other(struct server *server) {
  *strrchr(server->socket.text, '/') = '\0';
  ck_assert_int_eq(chdir(server->socket.text), 0);
  server->socket = (struct temp_path){"socket"};
  return chmod(".", 0711) == 0 && chmod("socket", 0666) == 0 && seteuid(OTHER_USER) == 0;
}

START_TEST(user_at_every_limit_holds_up_no_other) {
  if (geteuid() != 0) SKIP("only root can be two users");
  struct server server = server_start(ARGUMENTS(
      "--no-gpu", "--user-connections", "1", "--user-running", "1", "--user-host-buffers", "1M"));
  struct cleave_client *first;
  AWAIT((first = cleave_connect(server.socket.text, NULL)));
  user_take_all(&server, first);
  if (!user_become_other(&server)) {
    cleave_disconnect(first);
    SKIP("this root cannot become another user");
  }
  struct cleave_client *second = server_connect(&server);
  ck_assert_int_eq(seteuid(0), 0);
  int feed;
  struct cleave_job *job = job_start_open(second, &feed);
  job_assert_ends_well(job, feed);
  ck_assert(cleave_buffer_create(second, MIB, CLEAVE_ON_HOST, NULL));
  cleave_disconnect(first);
  cleave_disconnect(second);
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
}
END_TEST

static const struct {
  const char *flag, *cause;
} BAD_FLAGS[] = {
    {"--no-g", "there is no flag '--no-g'"},  {"--mem=1G", "there is no flag '--mem=1G'"},
    {"--vers", "there is no flag '--vers'"},  {"--memory", "a value is missing"},
    {"-x", "there is no flag '-x'"},          {"--no-gpu=1", "takes no value"},
    {"--memory=1K", "must be at least 1M"},   {"--memory=99999999999999999999", "takes a size"},
    {"--workers=4K", "takes a whole number"}, {"--hello-timeout=0", "must be at least 1ms"},
    {"--drain-timeout=1.5s", "takes a time"},
};

START_TEST(bad_flag_is_refused_with_its_cause) {
  struct process daemon = process_start(daemon_path(), ARGUMENTS(BAD_FLAGS[_i].flag), -1, -1, -1);
  struct ending ending = process_finish(&daemon);
  ck_assert_int_eq(ending.status, 2);
  ck_assert_msg(strstr(ending.errors.data, BAD_FLAGS[_i].cause), "%s", ending.errors.data);
}
END_TEST

void lifecycle_add_tests(TCase *tests) {
  tcase_add_test(tests, stopping_daemon_finishes_its_jobs_and_takes_no_more);
  tcase_add_test(tests, results_of_a_drained_job_outlive_the_daemon);
  tcase_add_test(tests, job_that_outlasts_the_drain_fails);
  tcase_add_test(tests, live_socket_is_left_alone_and_a_stale_one_replaced);
  tcase_add_test(tests, jobs_past_the_limit_queue_and_then_are_refused);
  tcase_add_test(tests, user_at_every_limit_holds_up_no_other);
  tcase_add_loop_test(tests, bad_flag_is_refused_with_its_cause, 0,
                      sizeof BAD_FLAGS / sizeof BAD_FLAGS[0]);
}
