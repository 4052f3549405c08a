// Many files as one job of the library.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/include/cleave_table.h"
#include "tests/socket/pack.h"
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

static void files_make_packed(size_t index, struct blob text) {
  struct blob packed = blob_pack(text, GZIP, &(struct blob){0});
  files[index] = temp_file(packed.data, packed.size);
  paths[index] = files[index].text;
}

// The first file is a pipe that gets its last bytes only once the others are done.
START_TEST(compressed_files_run_ahead_of_the_ring) {
  struct server server = server_start(ARGUMENTS("--ring-size", "256K"));
  struct cleave_client *client = server_connect(&server);
  struct blob texts[] = {blob_of_text("first\n"), blob_repeat("second\n", 400000),
                         blob_repeat("third\n", 400000)};
  int ends[2];
  ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
  snprintf(files[0].text, sizeof files[0].text, "/dev/fd/%d", ends[0]);
  paths[0] = files[0].text;
  for (size_t i = 1; i < 3; i++) files_make_packed(i, texts[i]);
  struct cleave_job *job =
      set_submit(client, CLEAVE_FILES(paths, 3), CLEAVE_OPTIONS(.result = CLEAVE_RECORDS));
  const struct cleave_batch *batch;
  AWAIT(cleave_next(job, 10, &batch, NULL) == CLEAVE_AGAIN &&
        server_figure(&server, "jobs_done") == 2);
  ck_assert_int_eq(write(ends[1], texts[0].data, texts[0].size), texts[0].size);
  close(ends[1]);

  struct blob outputs[3] = {0};
  for (; cleave_next(job, CLEAVE_FOREVER, &batch, NULL) == CLEAVE_BATCH; cleave_release(batch))
    blob_add(&outputs[batch->file], batch->data, batch->data_size);
  for (size_t i = 0; i < 3; i++) blob_assert_equal(outputs[i], texts[i], paths[i]);
  cleave_disconnect(client);
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
}
END_TEST

// The rows outlive their batches, the job and the client.
START_TEST(rows_that_ran_ahead_keep_their_order) {
  enum { FILES = 4, ROWS = 400000 };  // enough for a thread to help with the copies
  for (int i = 0; i < FILES; i++) {
    struct blob text = blob_of_text("n\n");
    for (int row = 0; row < ROWS; row++) {
      char line[16];
      blob_add(&text, line, snprintf(line, sizeof line, "%d\n", i * ROWS + row));
    }
    files_make_packed(i, text);
  }
  struct cleave_client *client = client_start();
  struct cleave_job *job = set_submit(
      client, CLEAVE_FILES(paths, FILES),
      CLEAVE_OPTIONS(.result = CLEAVE_TABLE, .table = CLEAVE_TABLE_OPTIONS(.whole = _i)));
  struct ArrowArrayStream stream;
  ck_assert(cleave_arrow_stream(job, &stream, NULL));
  struct blob kept = {0};
  for (struct ArrowArray rows; stream.get_next(&stream, &rows) == 0 && rows.release;)
    blob_add(&kept, &rows, sizeof rows);
  stream.release(&stream);
  cleave_disconnect(client);

  int64_t next = 0, wrong = 0;
  for (size_t at = 0; at < kept.size; at += sizeof(struct ArrowArray)) {
    struct ArrowArray *rows = (struct ArrowArray *)(kept.data + at);
    const int64_t *values = rows->children[0]->buffers[1];
    for (int64_t i = 0; i < rows->length; i++) wrong += values[i] != next++;
    rows->release(rows);
  }
  ck_assert_int_eq(next, (int64_t)FILES * ROWS);
  ck_assert_int_eq(wrong, 0);
}
END_TEST

// The first file has given rows by the time it meets its long ones, so it cannot start over. The
// others then hold theirs, and wait for their turns.
START_TEST(long_rows_of_later_files_give_way) {
  enum { FILES = 4, SHORT_ROWS = 4000000, LONG_ROWS = 3 };
  struct blob row = blob_repeat("x", 5000000);
  blob_add_text(&row, "\n");
  for (int i = 0; i < FILES; i++) {
    struct blob text = blob_repeat("x\n", i == 0 ? 1 + SHORT_ROWS : 2);
    for (int k = 0; k < LONG_ROWS; k++) blob_add(&text, row.data, row.size);
    files[i] = temp_file(text.data, text.size);
    paths[i] = files[i].text;
  }
  struct server server = server_start(ARGUMENTS("--memory", "48M"));
  struct cleave_client *client = server_connect(&server);
  struct cleave_job *job =
      set_submit(client, CLEAVE_FILES(paths, FILES),
                 CLEAVE_OPTIONS(.result = CLEAVE_TABLE, .header = true,
                                .table = CLEAVE_TABLE_OPTIONS(.types = ARGUMENTS("x", "string"))));
  struct cleave_error error = {0};
  cleave_finish(job, &error);
  assert_done(&error);
  ck_assert_uint_eq(cleave_job_report(job)->count, SHORT_ROWS + FILES - 1 + FILES * LONG_ROWS);
  cleave_disconnect(client);
  ck_assert_int_eq(server_stop(&server, SIGTERM), 0);
}
END_TEST

void file_set_add_tests(TCase *tests) {
  tcase_add_test(tests, long_rows_of_later_files_give_way);
  tcase_add_test(tests, compressed_files_run_ahead_of_the_ring);
  tcase_add_loop_test(tests, rows_that_ran_ahead_keep_their_order, 0, 2);
  tcase_add_test(tests, a_loop_that_polls_sees_each_file_end);
  tcase_add_loop_test(tests, the_last_file_has_a_say_in_the_schema, 0, 4);
  tcase_add_loop_test(tests, a_set_can_end_while_its_files_run, 0, 3);
  tcase_add_test(tests, a_file_that_goes_away_is_named);
}
