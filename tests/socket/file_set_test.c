// Many files as one job of the library.
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "client/include/cleave_table.h"
#include "tests/socket/sample.h"

enum { FILE_COUNT = 70 };  // more than run at once

static struct temp_path files[FILE_COUNT];
static const char *paths[FILE_COUNT];

// All files but the last are alike.
static const struct cleave_input *files_make(const char *usual, const char *last) {
  static struct cleave_input input;
  files[0] = temp_file(usual, strlen(usual));
  files[FILE_COUNT - 1] = temp_file(last, strlen(last));
  for (size_t i = 0; i < FILE_COUNT; i++) paths[i] = files[i + 1 < FILE_COUNT ? 0 : i].text;
  input = *CLEAVE_FILES(paths, FILE_COUNT);
  return &input;
}

static struct cleave_client *client_start(void) {
  struct cleave_error error = {0};
  struct cleave_client *client = cleave_start(daemon_path(), &error);
  assert_done(&error);
  return client;
}

static struct cleave_job *set_submit(struct cleave_client *client, const struct cleave_input *input,
                                     const struct cleave_options *options) {
  struct cleave_error error = {0};
  struct cleave_job *job = cleave_submit(client, input, options, &error);
  assert_done(&error);
  return job;
}

START_TEST(a_loop_that_polls_sees_each_file_end) {
  struct cleave_client *client = client_start();
  struct cleave_job *job =
      set_submit(client, files_make("a\nb\n", "c"), CLEAVE_OPTIONS(.result = CLEAVE_COUNT));
  struct pollfd watch = {cleave_poll_fd(client, NULL), .events = POLLIN};
  size_t ended = 0;
  for (enum cleave_step step = CLEAVE_AGAIN; step != CLEAVE_DONE;) {
    ck_assert_int_eq(poll(&watch, 1, -1), 1);
    struct cleave_job *ready;
    ck_assert(cleave_wait(client, 0, &ready, NULL));
    if (!ready) continue;
    ck_assert_ptr_eq(ready, job);
    const struct cleave_batch *batch;
    step = cleave_next(job, 0, &batch, NULL);
    ck_assert_int_ne(step, CLEAVE_FAILED);
    if (step != CLEAVE_BATCH) continue;
    ck_assert(batch->ends_file && batch->file == ended++);
    ck_assert_uint_eq(cleave_file_report(job)->count, ended < FILE_COUNT ? 2 : 1);
    cleave_release(batch);
  }
  ck_assert_uint_eq(ended, FILE_COUNT);
  ck_assert_uint_eq(cleave_job_report(job)->count, 2 * FILE_COUNT - 1);
  cleave_disconnect(client);
}
END_TEST

START_TEST(the_last_file_has_a_say_in_the_schema) {
  struct cleave_client *client = client_start();
  const struct cleave_input *input = _i / 2 ? files_make("{\"x\":1}", "{\"y\":[{}],\"x\":0.5}")
                                            : files_make("x\n1\n", "y,x\nb,0.5\n");
  struct cleave_job *job = set_submit(
      client, input,
      CLEAVE_OPTIONS(.result = CLEAVE_TABLE,
                     .table = CLEAVE_TABLE_OPTIONS(.whole = _i % 2, .source_column = "file")));
  memset((void *)paths, 0, sizeof paths);
  struct ArrowArrayStream stream;
  ck_assert(cleave_arrow_stream(job, &stream, NULL));
  int64_t row_count = 0;
  for (struct ArrowArray rows;; rows.release(&rows)) {
    ck_assert_int_eq(stream.get_next(&stream, &rows), 0);
    if (!rows.release) break;
    bool is_last = (row_count += rows.length) == FILE_COUNT;
    ck_assert_int_eq(rows.n_children, 3);
    ck_assert(*(const double *)rows.children[0]->buffers[1] == (is_last ? 0.5 : 1));
    ck_assert_int_eq(rows.children[1]->null_count, !is_last);
    const char *path = files[is_last ? FILE_COUNT - 1 : 0].text;
    ck_assert_mem_eq(rows.children[2]->buffers[2], path, strlen(path));
  }
  ck_assert_int_eq(row_count, FILE_COUNT);
  stream.release(&stream);
  cleave_disconnect(client);
}
END_TEST

START_TEST(a_set_can_end_while_its_files_run) {
  struct cleave_client *client = client_start();
  struct cleave_job *job =
      set_submit(client, files_make("a\n", "b\n"), CLEAVE_OPTIONS(.result = CLEAVE_RECORDS));
  const struct cleave_batch *batch;
  ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  if (_i == 0) cleave_job_close(job);
  if (_i == 1) {
    struct cleave_error error;
    cleave_cancel(job);
    ck_assert(!cleave_finish(job, &error));
    assert_error(&error, CLEAVE_ERROR_CANCELLED, "cancelled");
  }
  cleave_disconnect(client);
}
END_TEST

START_TEST(a_file_that_goes_away_is_named) {
  struct cleave_client *client = client_start();
  struct cleave_job *job =
      set_submit(client, files_make("a\n", "b\n"), CLEAVE_OPTIONS(.result = CLEAVE_COUNT));
  ck_assert_int_eq(remove(paths[FILE_COUNT - 1]), 0);
  struct cleave_error error;
  ck_assert(!cleave_finish(job, &error));
  assert_error(&error, CLEAVE_ERROR_IO, paths[FILE_COUNT - 1]);
  ck_assert_ptr_null(cleave_submit(client, CLEAVE_FILES(paths, 2), NULL, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "needs one file");
  cleave_disconnect(client);
}
END_TEST

void file_set_add_tests(TCase *tests) {
  tcase_add_test(tests, a_loop_that_polls_sees_each_file_end);
  tcase_add_loop_test(tests, the_last_file_has_a_say_in_the_schema, 0, 4);
  tcase_add_loop_test(tests, a_set_can_end_while_its_files_run, 0, 3);
  tcase_add_test(tests, a_file_that_goes_away_is_named);
}
