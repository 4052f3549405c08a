// The library's own promises: connections, forks, struct versions, and errors for bad arguments.
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/socket/sample.h"

static void assert_splits(struct cleave_client *client) {
  struct cleave_error error = {0};
  size_t count;
  int64_t *offsets = cleave_offsets(client, CLEAVE_MEMORY("ab\nc", 4), NULL, &count, &error);
  assert_done(&error);
  blob_assert_equal(blob_of(offsets, count * 8), blob_of((int64_t[]){0, 3, 4}, 24), "offsets");
  free(offsets);
}

START_TEST(private_daemon_ends_with_its_client) {
  int descriptors = process_fd_count(getpid());
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  setenv("CLEAVE_DAEMON", daemon_path(), 1);
  struct cleave_error error = {0};
  struct cleave_client *client = cleave_start(_i ? daemon_path() : NULL, &error);
  assert_done(&error);
  assert_splits(client);

  // The daemon must not have inherited the writing end.
  close(ends[1]);
  ck_assert_int_eq(read(ends[0], &(char){0}, 1), 0);
  close(ends[0]);

  ck_assert_int_ge(cleave_poll_fd(client, NULL), 0);
  cleave_disconnect(client);
  ck_assert(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  ck_assert_int_eq(process_fd_count(getpid()), descriptors);
}
END_TEST

START_TEST(missing_daemon_is_named) {
  struct temp_path path = temp_name("absent");
  struct cleave_error error;
  ck_assert_ptr_null(cleave_connect(path.text, &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, path.text);
  ck_assert_ptr_null(cleave_start(path.text, &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, path.text);

  struct blob long_path = blob_of_text(path.text);
  blob_add_text(&long_path, blob_repeat("x", 120).data);
  ck_assert_ptr_null(cleave_connect(long_path.data, &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, "too long");

  setenv("CLEAVE_SOCKET", path.text, 1);
  ck_assert_ptr_null(cleave_connect(NULL, &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, path.text);
}
END_TEST

START_TEST(lost_daemon_fails_every_job) {
  struct server server = server_start(ARGUMENTS("--no-gpu"));
  struct cleave_client *client = server_connect(&server);
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  struct cleave_job *jobs[] = {job_start(client, CLEAVE_FD(ends[0]), CLEAVE_OPTIONS()),
                               job_start(client, CLEAVE_FD(ends[0]), CLEAVE_OPTIONS())};
  server_stop(&server, SIGKILL);
  if (_i) cleave_cancel(jobs[0]);  // a write to the dead socket, which must raise no signal

  struct cleave_error error;
  for (size_t i = 0; i < 2; i++) {
    ck_assert(!cleave_finish(jobs[i], &error));
    assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, "lost the daemon");
  }
  ck_assert_ptr_null(cleave_status(client, CLEAVE_STATUS_PLAIN, &error));
  assert_error(&error, CLEAVE_ERROR_UNAVAILABLE, "lost the daemon");
  cleave_disconnect(client);
}
END_TEST

static bool child_is_refused(struct cleave_job *job, const struct cleave_batch *held,
                             struct cleave_buffer *buffer) {
  struct cleave_error error;
  const struct cleave_batch *batch;
  bool refused = cleave_next(job, 0, &batch, &error) == CLEAVE_FAILED &&
                 strstr(error.message, "fork") &&
                 !cleave_submit(test_client, CLEAVE_MEMORY("a", 1), NULL, NULL) &&
                 !cleave_wait(test_client, 0, &(struct cleave_job *){0}, NULL) &&
                 !cleave_buffer_copy(buffer, 0, buffer, 1, 1, NULL);
  cleave_release(held);
  cleave_cancel(job);
  cleave_job_close(job);
  cleave_buffer_close(buffer);
  cleave_disconnect(test_client);
  return refused;
}

START_TEST(forked_child_gets_errors_and_disturbs_no_one) {
  struct sample sample = sample_make(SAMPLE_NEWLINE, 12 << 20);
  struct cleave_buffer *buffer = buffer_holding(blob_of_text("ab"), CLEAVE_ON_HOST);
  int fd = pipe_holding(sample.text);
  struct cleave_job *job = job_start(test_client, CLEAVE_FD(fd), &sample.options);
  ck_assert_int_ge(cleave_poll_fd(test_client, NULL), 0);
  const struct cleave_batch *held;
  ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &held, NULL), CLEAVE_BATCH);

  pid_t child = fork();
  if (child == 0) _exit(child_is_refused(job, held, buffer) ? 0 : 1);
  int status;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert_int_eq(status, 0);

  struct outcome rest = outcome_of(job, CLEAVE_OFFSETS);
  assert_done(&rest.error);
  ck_assert_uint_eq(rest.report.count, blob_value_count(sample.starts));
  ck_assert(cleave_buffer_copy(buffer, 0, buffer, 1, 1, NULL));
}
END_TEST

START_TEST(options_of_a_later_version_work_while_their_additions_are_zero) {
  struct {
    struct cleave_options known;
    uint64_t addition;
  } later = {.known = {.struct_size = sizeof later}};
  ck_assert(
      cleave_finish(cleave_submit(test_client, CLEAVE_MEMORY("a", 1), &later.known, NULL), NULL));

  struct cleave_error error;
  later.addition = 1;
  ck_assert_ptr_null(cleave_submit(test_client, CLEAVE_MEMORY("a", 1), &later.known, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "newer");
  later.known.struct_size = 0;
  ck_assert_ptr_null(cleave_submit(test_client, CLEAVE_MEMORY("a", 1), &later.known, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "struct_size");
}
END_TEST

static void assert_input_fails(const struct cleave_input *input, enum cleave_code code,
                               const char *words) {
  struct cleave_error error;
  struct cleave_job *job = cleave_submit(test_client, input, NULL, &error);
  ck_assert(!job || !cleave_finish(job, &error));
  assert_error(&error, code, words);
  cleave_job_close(job);
  assert_splits(test_client);
}

START_TEST(bad_input_is_named) {
  assert_input_fails(NULL, CLEAVE_ERROR_USAGE, "NULL");
  assert_input_fails(CLEAVE_INPUT(.size = 1), CLEAVE_ERROR_USAGE, "kind");
  assert_input_fails(CLEAVE_MEMORY(NULL, 1), CLEAVE_ERROR_USAGE, "NULL");
  assert_input_fails(CLEAVE_BUFFER(NULL, 1), CLEAVE_ERROR_USAGE, "NULL");
  assert_input_fails(CLEAVE_FD(-1), CLEAVE_ERROR_IO, "Bad file descriptor");
  assert_input_fails(CLEAVE_FD(open(temp_directory().text, O_RDONLY)), CLEAVE_ERROR_IO,
                     "directory");
  assert_input_fails(CLEAVE_FD(open(temp_file("a", 1).text, O_WRONLY)), CLEAVE_ERROR_IO, "read");
  assert_input_fails(CLEAVE_FD(open("/dev/null", O_WRONLY)), CLEAVE_ERROR_IO, "read");
  int ends[2];
  ck_assert_int_eq(pipe(ends), 0);
  assert_input_fails(CLEAVE_FD(ends[1]), CLEAVE_ERROR_IO, "read");

  struct cleave_client *other = server_connect(&shared_server);
  assert_input_fails(CLEAVE_BUFFER(cleave_buffer_create(other, 1, CLEAVE_ON_HOST, NULL), 1),
                     CLEAVE_ERROR_USAGE, "another client");
  cleave_disconnect(other);
}
END_TEST

START_TEST(request_over_the_frame_limit_spares_the_connection) {
  struct blob text = blob_repeat("# comment\n", 1000000);
  struct cleave_error error;
  ck_assert_ptr_null(cleave_submit(test_client, CLEAVE_MEMORY("a", 1),
                                   CLEAVE_OPTIONS(.machine_text = {text.data, text.size}), &error));
  assert_error(&error, CLEAVE_ERROR_LIMIT, "frame limit");
  assert_splits(test_client);
}
END_TEST

START_TEST(one_call_tells_no_records_from_failure) {
  struct cleave_error error;
  size_t count = 1;
  int64_t *offsets = cleave_offsets(test_client, CLEAVE_MEMORY(NULL, 0), NULL, &count, NULL);
  ck_assert(offsets && count == 0);
  free(offsets);
  ck_assert_ptr_null(cleave_offsets(test_client, CLEAVE_MEMORY("a\n\"", 3),
                                    CLEAVE_OPTIONS(.format = "csv"), &count, &error));
  ck_assert_int_eq(error.position, 2);
  ck_assert_ptr_null(cleave_offsets(test_client, CLEAVE_MEMORY("a", 1),
                                    CLEAVE_OPTIONS(.result = CLEAVE_COUNT), &count, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "cleave_submit");
}
END_TEST

START_TEST(summaries_of_separate_inputs_are_named) {
  const struct cleave_options *options = CLEAVE_OPTIONS(.result = CLEAVE_SUMMARY);
  struct blob one = job_run(blob_of_text("a\nb"), FROM_FILE, options).summary;
  struct blob other = job_run(blob_of_text("c\n"), FROM_FILE, options).summary;
  struct cleave_bytes summaries[] = {{one.data, one.size}, {other.data, other.size}};
  struct cleave_error error;
  ck_assert_ptr_null(cleave_combine(summaries, 2, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "summary 0 reaches to the end of its input");
}
END_TEST

START_TEST(small_file_opened_for_direct_reads_is_split) {
  int fd = open(temp_file("ab\nc", 4).text, O_RDONLY | O_DIRECT);
  if (fd < 0) SKIP("no O_DIRECT");
  struct outcome outcome =
      outcome_of(job_start(test_client, CLEAVE_FD(fd), CLEAVE_OPTIONS()), CLEAVE_OFFSETS);
  assert_done(&outcome.error);
  blob_assert_equal(outcome.values, blob_of((int64_t[]){0, 3, 4}, 24), "offsets");
}
END_TEST

// A read with no room for all of a packet drops the rest, and the feed's circle wraps inside some.
START_TEST(pipe_of_packets_loses_no_bytes) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC | O_DIRECT) != 0) SKIP("no pipes of packets");
  if (_i) ck_assert_int_eq(fcntl(ends[0], F_SETFL, O_DIRECT), 0);
  struct blob text = sample_make(SAMPLE_NEWLINE, 10 << 20).text;
  pid_t writer = process_fork();
  for (size_t at = 0; writer == 0; at += 3001) {
    if (at >= text.size) _exit(0);
    if (write(ends[1], text.data + at, MIN(3001, text.size - at)) < 0) _exit(1);
  }
  close(ends[1]);
  const struct cleave_options *options = CLEAVE_OPTIONS(.result = CLEAVE_RECORDS);
  struct outcome outcome =
      outcome_of(job_start(test_client, CLEAVE_FD(ends[0]), options), CLEAVE_RECORDS);
  assert_done(&outcome.error);
  blob_assert_equal(outcome.data, text, "records");
  ck_assert_int_eq(process_wait(writer), 0);
}
END_TEST

START_TEST(example_cuts_csv_into_shards) {
  struct blob rows = blob_repeat("1,\"a\n2,b\n\"\r\n3,4\" nail\n", 3000);
  struct blob input = blob_of_text("id,text\n");
  blob_add_text(&input, rows.data);
  struct temp_path file = temp_file(input.data, input.size), prefix = temp_name("shard");
  struct process example =
      process_start("client/shard_csv", ARGUMENTS(file.text, "7", prefix.text), -1, -1, -1);
  struct ending ending = process_finish(&example);
  ck_assert_msg(ending.status == 0, "%s", ending.errors.data);

  struct blob joined = {0};
  for (int digit = '0'; digit < '7'; digit++) {
    struct blob path = blob_of_text(prefix.text);
    blob_add_text(&path, (char[]){'-', (char)digit, '.', 'c', 's', 'v', '\0'});
    const char *shard = blob_of_file(path.data).data;
    ck_assert(strncmp(shard, "id,text\n1,", 10) == 0 || strncmp(shard, "id,text\n3,", 10) == 0);
    blob_add_text(&joined, shard + strlen("id,text\n"));
  }
  blob_assert_equal(joined, rows, "the shards' rows");
}
END_TEST

void library_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, private_daemon_ends_with_its_client, 0, 2);
  tcase_add_test(tests, missing_daemon_is_named);
  tcase_add_loop_test(tests, lost_daemon_fails_every_job, 0, 2);
  tcase_add_test(tests, forked_child_gets_errors_and_disturbs_no_one);
  tcase_add_test(tests, options_of_a_later_version_work_while_their_additions_are_zero);
  tcase_add_test(tests, bad_input_is_named);
  tcase_add_test(tests, request_over_the_frame_limit_spares_the_connection);
  tcase_add_test(tests, one_call_tells_no_records_from_failure);
  tcase_add_test(tests, summaries_of_separate_inputs_are_named);
  tcase_add_test(tests, small_file_opened_for_direct_reads_is_split);
  tcase_add_loop_test(tests, pipe_of_packets_loses_no_bytes, 0, 2);
  tcase_add_test(tests, example_cuts_csv_into_shards);
}
