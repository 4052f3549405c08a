// Records through Arrow's C interfaces: whole, in order, and with lifetimes of their own.
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "client/include/cleave_arrow.h"
#include "tests/socket/sample.h"

static struct cleave_job *records_start(struct cleave_client *client, struct blob text,
                                        struct cleave_options options) {
  options.struct_size = sizeof options;
  options.result = CLEAVE_RECORDS;
  int fd = file_holding(text);
  struct cleave_job *job = job_start(client, CLEAVE_FD(fd), &options);
  close(fd);
  return job;
}

static struct ArrowArrayStream stream_of(struct cleave_job *job) {
  struct ArrowArrayStream stream;
  struct cleave_error error;
  if (!cleave_arrow_stream(job, &stream, &error)) assert_done(&error);
  return stream;
}

// Adds a binary array's records as a job's outcome has them.
static void outcome_add_array(struct outcome *outcome, const struct ArrowArray *array) {
  const int64_t *offsets = array->buffers[1];
  if (array->n_buffers != 3 || array->null_count != 0 || array->offset != 0 || offsets[0] != 0 ||
      !array->buffers[2]) {
    ck_abort_msg("not a plain large_binary array");
  }
  for (int64_t i = 1; i <= array->length; i++) {
    blob_add_value(&outcome->values, (int64_t)outcome->data.size + offsets[i]);
  }
  blob_add(&outcome->data, array->buffers[2], (size_t)offsets[array->length]);
}

// Holds every table until the stream is over, as a consumer that builds one frame does. Returns
// the stream's last code.
static int stream_read(struct ArrowArrayStream *stream, struct outcome *outcome) {
  struct blob held = {0};
  struct ArrowArray table;
  int code;
  while ((code = stream->get_next(stream, &table)) == 0 && table.release) {
    blob_add(&held, &table, sizeof table);
  }
  ck_assert_int_eq(stream->get_next(stream, &table), code);
  for (size_t at = 0; at < held.size; at += sizeof table) {
    memcpy(&table, held.data + at, sizeof table);
    if (table.length == 0 || table.length != table.children[0]->length) ck_abort_msg("bad table");
    outcome_add_array(outcome, table.children[0]);
    table.release(&table);
  }
  return code;
}

static void assert_same_records(const struct outcome *actual, const struct outcome *expected) {
  blob_assert_equal(actual->data, expected->data, "data");
  blob_assert_equal(actual->values, expected->values, "offsets");
}

START_TEST(arrow_has_the_records_that_batches_have) {
  struct sample sample = sample_make(_i, _i % 2 ? 3 << 20 : 40000);
  struct cleave_options options = sample.options;
  options.result = CLEAVE_RECORDS;
  options.strip = _i % 3 == 0;
  options.chunk_size = _i % 2 ? 0 : 64;
  struct outcome expected = job_run(sample.text, FROM_FILE, &options);
  sample_check(&sample, &options, &expected);

  struct outcome streamed = {0};
  struct ArrowArrayStream stream = stream_of(records_start(test_client, sample.text, options));
  ck_assert_int_eq(stream_read(&stream, &streamed), 0);
  stream.release(&stream);
  ck_assert(!stream.release);
  assert_same_records(&streamed, &expected);

  struct outcome whole = {0};
  struct ArrowSchema schema;
  struct ArrowArray array;
  struct cleave_job *job = records_start(test_client, sample.text, options);
  ck_assert(cleave_arrow_array(job, &schema, &array, NULL));
  cleave_job_close(job);
  ck_assert_str_eq(schema.format, "Z");
  outcome_add_array(&whole, &array);
  assert_same_records(&whole, &expected);
  schema.release(&schema);
  array.release(&array);
}
END_TEST

START_TEST(arrow_joins_a_record_of_many_batches_up_to_the_limit) {
  struct blob text = blob_of_text("first\n");
  blob_add(&text, blob_repeat("x", 5 << 20).data, 5 << 20);
  blob_add_text(&text, "\nlast");
  struct cleave_options options = {.max_record_size = (5 << 20) + _i, .chunk_size = 65536};
  struct ArrowArrayStream stream = stream_of(records_start(test_client, text, options));
  struct outcome outcome = {0};
  int code = stream_read(&stream, &outcome);
  if (_i == 0) {
    ck_assert_int_eq(code, EIO);
    ck_assert_ptr_nonnull(strstr(stream.get_last_error(&stream), "record 1 (from 0) is longer"));
    ck_assert_str_eq(outcome.data.data, "first\n");
  } else {
    ck_assert(code == 0 && blob_value_count(outcome.values) == 3);
    blob_assert_equal(outcome.data, text, "data");
  }
  stream.release(&stream);
}
END_TEST

START_TEST(arrow_gives_an_error_after_the_whole_records) {
  struct blob text = blob_of_text("a,b\nc,\"open\n");
  struct cleave_options csv = {.format = "csv"};
  struct ArrowArrayStream stream = stream_of(records_start(test_client, text, csv));
  struct outcome outcome = {0};
  ck_assert_int_eq(stream_read(&stream, &outcome), EINVAL);
  ck_assert_str_eq(outcome.data.data, "a,b\n");
  ck_assert_ptr_nonnull(strstr(stream.get_last_error(&stream), "quoted"));
  stream.release(&stream);

  struct ArrowSchema schema;
  struct ArrowArray array;
  struct cleave_error error;
  ck_assert(!cleave_arrow_array(records_start(test_client, text, csv), &schema, &array, &error));
  assert_error(&error, CLEAVE_ERROR_INPUT, "quoted");
}
END_TEST

START_TEST(arrow_of_no_records_is_empty) {
  struct ArrowSchema schema;
  struct ArrowArray array;
  struct outcome outcome = {0};
  struct cleave_job *job = records_start(test_client, blob_of_text(""), (struct cleave_options){0});
  ck_assert(cleave_arrow_array(job, &schema, &array, NULL));
  ck_assert_int_eq(array.length, 0);
  outcome_add_array(&outcome, &array);
  array.release(&array);
  schema.release(&schema);
}
END_TEST

static void *array_release(void *array) {
  ((struct ArrowArray *)array)->release(array);
  return NULL;
}

START_TEST(arrow_outlives_its_client) {
  struct cleave_client *client = server_connect(&shared_server);
  struct ArrowArrayStream stream =
      stream_of(records_start(client, blob_repeat("row\n", 1 << 20), (struct cleave_options){0}));
  struct ArrowArray table;
  ck_assert_int_eq(stream.get_next(&stream, &table), 0);
  cleave_disconnect(client);

  struct ArrowSchema schema;
  ck_assert_int_eq(stream.get_schema(&stream, &schema), 0);
  ck_assert_str_eq(schema.format, "+s");
  ck_assert_str_eq(schema.children[0]->name, "record");
  schema.release(&schema);
  struct ArrowArray next;
  ck_assert_int_eq(stream.get_next(&stream, &next), EINVAL);
  ck_assert_ptr_nonnull(strstr(stream.get_last_error(&stream), "closed"));
  stream.release(&stream);

  // A consumer may move a child out, release its parent, and finish on another thread.
  struct ArrowArray records = *table.children[0];
  table.children[0]->release = NULL;
  table.release(&table);
  ck_assert_mem_eq(records.buffers[2], "row\n", 4);
  pthread_t thread;
  ck_assert_int_eq(pthread_create(&thread, NULL, array_release, &records), 0);
  pthread_join(thread, NULL);
  ck_assert(!records.release);
}
END_TEST

START_TEST(arrow_refuses_other_jobs) {
  struct ArrowArrayStream stream;
  struct cleave_error error;
  struct cleave_job *job = job_start(test_client, CLEAVE_MEMORY("a\n", 2), CLEAVE_OPTIONS());
  ck_assert(!cleave_arrow_stream(job, &stream, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "CLEAVE_RECORDS");

  job = records_start(test_client, blob_of_text("a\n"), (struct cleave_options){0});
  const struct cleave_batch *batch;
  ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  ck_assert(!cleave_arrow_stream(job, &stream, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "not yet read");
}
END_TEST

START_TEST(side_streams_are_refused_where_one_stream_is_gathered) {
  struct cleave_options options = {.struct_size = sizeof options,
                                   .invalid = CLEAVE_INVALID_SKIP,
                                   .rejects = _i == 0,
                                   .explain = _i == 1};
  struct blob text = blob_of_text("a\n\xff\n");
  struct cleave_job *job = records_start(test_client, text, options);
  struct cleave_error error;
  ck_assert(!cleave_arrow_stream(job, &(struct ArrowArrayStream){0}, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "without rejects or explain");
  ck_assert(!cleave_arrow_array(job, &(struct ArrowSchema){0}, &(struct ArrowArray){0}, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "without rejects or explain");

  const struct cleave_input *input = CLEAVE_MEMORY(text.data, text.size);
  ck_assert(!cleave_buffer_load(buffer_create(8, CLEAVE_ON_HOST), input, &options, &(uint64_t){0},
                                &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "neither rejects nor explain");
  options.result = CLEAVE_SPANS;
  ck_assert_ptr_null(cleave_offsets(test_client, input, &options, &(size_t){0}, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "cleave_submit");
}
END_TEST

void arrow_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, arrow_has_the_records_that_batches_have, 0, SAMPLE_KINDS);
  tcase_add_loop_test(tests, arrow_joins_a_record_of_many_batches_up_to_the_limit, 0, 2);
  tcase_add_test(tests, arrow_gives_an_error_after_the_whole_records);
  tcase_add_test(tests, arrow_of_no_records_is_empty);
  tcase_add_test(tests, arrow_outlives_its_client);
  tcase_add_test(tests, arrow_refuses_other_jobs);
  tcase_add_loop_test(tests, side_streams_are_refused_where_one_stream_is_gathered, 0, 2);
}
