// Shards as a job of the library: its ways to wait, and its ways to end.
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "client/include/cleave_shard.h"
#include "tests/socket/sample.h"

enum { PARTS = 4, ROWS = 200000 };

struct sharding {
  struct cleave_client *client;
  struct cleave_job *job;
  struct temp_path folder;  // which the job makes
  struct blob rows;
};

// The chunks are small enough for the file to have sections, and large enough to be lent.
static struct sharding sharding_start(const char *name) {
  struct sharding sharding = {.folder = temp_name("shards")};
  struct blob input = {0};
  for (int i = 0; i < ROWS; i++) {
    char row[64];
    snprintf(row, sizeof row, "%d,\"a note of two lines\nthat is quoted\"\n", i);
    blob_add_text(&sharding.rows, row);
  }
  blob_add_text(&input, "id,note\n");
  blob_add_text(&input, sharding.rows.data);
  int fd = open(temp_file(input.data, input.size).text, O_RDONLY | O_CLOEXEC);
  char output[sizeof sharding.folder + 32];
  snprintf(output, sizeof output, "%s/%s", sharding.folder.text, name);
  struct cleave_error error = {0};
  sharding.client = cleave_start(daemon_path(), &error);
  sharding.job = cleave_submit(
      sharding.client, CLEAVE_FD(fd),
      CLEAVE_OPTIONS(.result = CLEAVE_SHARDS, .format = "csv", .parts = PARTS, .progress = true,
                     .chunk_size = 100000, .shard = CLEAVE_SHARD_OPTIONS(.output = output)),
      &error);
  assert_done(&error);
  close(fd);
  return sharding;
}

START_TEST(a_loop_that_polls_writes_all_pieces) {
  struct sharding sharding = sharding_start("{}.csv");
  struct pollfd watch = {cleave_poll_fd(sharding.client, NULL), .events = POLLIN};
  uint64_t position = 0;
  for (enum cleave_step step = CLEAVE_AGAIN; step != CLEAVE_DONE;) {
    ck_assert_int_eq(poll(&watch, 1, -1), 1);
    const struct cleave_batch *batch;
    step = cleave_next(sharding.job, 0, &batch, NULL);
    ck_assert_int_ne(step, CLEAVE_FAILED);
    if (step != CLEAVE_BATCH) continue;
    ck_assert_uint_eq(batch->data_size + batch->value_count, 0);
    position = batch->position;
    cleave_release(batch);
  }
  ck_assert_uint_gt(position, sharding.rows.size / 2);
  ck_assert_uint_eq(cleave_job_report(sharding.job)->count, ROWS);

  const char *const *names = cleave_shard_publish(sharding.job, NULL);
  struct blob joined = {0};
  for (size_t i = 0; i < PARTS; i++) {
    const char *piece = blob_of_file(names[i]).data;
    ck_assert_mem_eq(piece, "id,note\n", strlen("id,note\n"));
    blob_add_text(&joined, piece + strlen("id,note\n"));
    unlink(names[i]);
  }
  ck_assert_ptr_null(names[PARTS]);
  blob_assert_equal(joined, sharding.rows, "the pieces' rows");
  cleave_disconnect(sharding.client);
  ck_assert_int_eq(rmdir(sharding.folder.text), 0);
}
END_TEST

START_TEST(what_is_not_published_is_removed) {
  struct sharding sharding = sharding_start(_i & 1 ? "{}.csv" : "{}.csv.zst");
  const struct cleave_batch *batch;
  for (int i = 0; i < 10; i++) {
    ck_assert_int_eq(cleave_next(sharding.job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
    cleave_release(batch);
  }
  if (_i & 2) ck_assert(cleave_finish(sharding.job, NULL));
  ck_assert_int_eq(access(sharding.folder.text, F_OK), 0);
  if (_i & 4) {
    struct cleave_error error = {0};
    cleave_cancel(sharding.job);
    ck_assert_ptr_null(cleave_shard_publish(sharding.job, &error));
    assert_error(&error, CLEAVE_ERROR_CANCELLED, "cancelled");
    ck_assert_int_ne(access(sharding.folder.text, F_OK), 0);
  }
  cleave_disconnect(sharding.client);
  ck_assert_int_ne(access(sharding.folder.text, F_OK), 0);
}
END_TEST

void shard_add_tests(TCase *tests) {
  tcase_add_test(tests, a_loop_that_polls_writes_all_pieces);
  tcase_add_loop_test(tests, what_is_not_published_is_removed, 0, 8);
}
