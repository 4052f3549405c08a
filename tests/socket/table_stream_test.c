// Tables from the real daemon through the C library: streams, batch by batch, and on the GPU.
#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "client/include/cleave_table.h"
#include "tests/socket/outcome.h"

enum { ROW_COUNT = 300000, PAST_THE_SAMPLE = 2000000 };

#define TABLE(...) CLEAVE_OPTIONS(.result = CLEAVE_TABLE, .format = "csv", __VA_ARGS__)

// Row i is "i,wi".
static struct blob numbered_rows(int count) {
  struct blob text = blob_of_text("id,word\n");
  for (int i = 0; i < count; i++) {
    char row[32];
    blob_add(&text, row, (size_t)snprintf(row, sizeof row, "%d,w%d\n", i, i));
  }
  return text;
}

static struct cleave_job *table_start(struct cleave_client *client, struct blob text,
                                      const struct cleave_options *options) {
  int fd = file_holding(text);
  struct cleave_job *job = job_start(client, CLEAVE_FD(fd), options);
  close(fd);
  return job;
}

static struct ArrowDeviceArrayStream stream_of(struct cleave_job *job) {
  struct ArrowDeviceArrayStream stream;
  struct cleave_error error;
  if (!cleave_arrow_device_stream(job, &stream, &error)) assert_done(&error);
  return stream;
}

// Each column as "name:format ".
static const char *schema_text(struct ArrowDeviceArrayStream *stream) {
  struct ArrowSchema schema;
  if (stream->get_schema(stream, &schema) != 0) ck_abort_msg("%s", stream->get_last_error(stream));
  struct blob text = blob_of_text("");
  for (int64_t i = 0; i < schema.n_children; i++) {
    blob_add_text(&text, schema.children[i]->name);
    blob_add_text(&text, ":");
    blob_add_text(&text, schema.children[i]->format);
    blob_add_text(&text, " ");
  }
  schema.release(&schema);
  return text.data;
}

// All arrays, once the stream has ended well and is released.
static struct blob stream_gather(struct ArrowDeviceArrayStream *stream) {
  struct blob arrays = {0};
  struct ArrowDeviceArray rows;
  int code;
  while ((code = stream->get_next(stream, &rows)) == 0 && rows.array.release) {
    if (rows.device_type != stream->device_type) ck_abort_msg("an array on another device");
    blob_add(&arrays, &rows, sizeof rows);
  }
  if (code != 0) ck_abort_msg("%s", stream->get_last_error(stream));
  stream->release(stream);
  return arrays;
}

// As a consumer does: it makes its stream wait for the event, and then reads.
static void device_read(const struct ArrowDeviceArray *rows, void *to, const void *from,
                        size_t size) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver || !rows->sync_event) ck_abort_msg("no driver, or no event");
  int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
  int (*set_current)(void *) = dlsym(driver, "cuCtxSetCurrent");
  int (*wait_for)(void *, void *, unsigned) = dlsym(driver, "cuStreamWaitEvent");
  int (*download)(void *, const void *, size_t) = dlsym(driver, "cuMemcpyDtoH_v2");
  void *context = NULL;
  ck_assert_int_eq(retain(&context, (int)rows->device_id), 0);
  ck_assert_int_eq(set_current(context), 0);
  ck_assert_int_eq(wait_for(NULL, *(void **)rows->sync_event, 0), 0);
  ck_assert_uint_eq((uintptr_t)from % 64, 0);
  ck_assert_int_eq(download(to, from, size), 0);
}

static const void *buffer_read(const struct ArrowDeviceArray *rows, int column, int buffer,
                               size_t size) {
  const void *bytes = rows->array.children[column]->buffers[buffer];
  if (rows->device_type == ARROW_DEVICE_CPU) return bytes;
  struct blob copy = blob_repeat("?", size);
  device_read(rows, copy.data, bytes, size);
  return copy.data;
}

// Releases the arrays.
static void assert_numbered(struct blob arrays, int count) {
  struct blob text = blob_of_text("id,word\n");
  for (size_t at = 0; at < arrays.size; at += sizeof(struct ArrowDeviceArray)) {
    struct ArrowDeviceArray *rows = (struct ArrowDeviceArray *)(arrays.data + at);
    size_t length = (size_t)rows->array.length;
    const int64_t *ids = buffer_read(rows, 0, 1, length * sizeof *ids);
    const int32_t *offsets = buffer_read(rows, 1, 1, (length + 1) * sizeof *offsets);
    const char *words = buffer_read(rows, 1, 2, (size_t)offsets[length]);
    for (size_t i = 0; i < length; i++) {
      char row[64];
      snprintf(row, sizeof row, "%lld,%.*s\n", (long long)ids[i], offsets[i + 1] - offsets[i],
               words + offsets[i]);
      blob_add_text(&text, row);
    }
    rows->array.release(&rows->array);
  }
  blob_assert_equal(text, numbered_rows(count), "rows");
}

static void assert_outlives_its_daemon(bool whole, enum cleave_place place) {
  struct server server = server_start(ARGUMENTS("--workers", "2"));
  struct cleave_client *client = server_connect(&server);
  const struct cleave_table_options *table = CLEAVE_TABLE_OPTIONS(.whole = whole, .place = place);
  struct ArrowDeviceArrayStream stream = stream_of(
      table_start(client, numbered_rows(ROW_COUNT), TABLE(.chunk_size = 1 << 20, .table = table)));
  ck_assert_int_eq(stream.device_type,
                   place == CLEAVE_ON_GPU ? ARROW_DEVICE_CUDA : ARROW_DEVICE_CPU);
  ck_assert_str_eq(schema_text(&stream), "id:l word:u ");
  struct blob arrays = stream_gather(&stream);
  cleave_disconnect(client);
  server_stop(&server, SIGKILL);
  assert_numbered(arrays, ROW_COUNT);
}

START_TEST(arrays_outlive_their_daemon) {
  assert_outlives_its_daemon(_i, CLEAVE_ON_HOST);
}
END_TEST

static void assert_late_value_decides(bool whole, enum cleave_place place) {
  struct blob text = numbered_rows(PAST_THE_SAMPLE);
  blob_add_text(&text, "0.5,last\n");
  const struct cleave_table_options *table = CLEAVE_TABLE_OPTIONS(.whole = whole, .place = place);
  struct ArrowDeviceArrayStream stream =
      stream_of(job_start(test_client, CLEAVE_MEMORY(text.data, text.size), TABLE(.table = table)));
  ck_assert_str_eq(schema_text(&stream), "id:g word:u ");
  struct blob arrays = stream_gather(&stream);
  int64_t count = 0;
  for (size_t at = 0; at < arrays.size; at += sizeof(struct ArrowDeviceArray)) {
    struct ArrowDeviceArray *rows = (struct ArrowDeviceArray *)(arrays.data + at);
    const double *first = buffer_read(rows, 0, 1, sizeof *first);
    ck_assert(*first == (count == PAST_THE_SAMPLE ? 0.5 : (double)count));
    count += rows->array.length;
    rows->array.release(&rows->array);
  }
  ck_assert_int_eq(count, PAST_THE_SAMPLE + 1);
}

START_TEST(a_late_value_decides_the_type) {
  assert_late_value_decides(_i, CLEAVE_ON_HOST);
}
END_TEST

START_TEST(options_reach_the_daemon) {
  const struct cleave_table_options *table =
      CLEAVE_TABLE_OPTIONS(.no_header = true, .names = CLEAVE_LIST("a", "b", "c", "d", "e"),
                           .pad = true, .columns = CLEAVE_LIST("d", "c", "b", "a"),
                           .types = CLEAVE_LIST("a", "int8"), .nulls = CLEAVE_LIST("-", "?"),
                           .decimal = ",", .thousands = true, .date_order = "dmy");
  struct cleave_job *job =
      table_start(test_client, blob_of_text("1;1.200;01/02/2024;?;x\n2;-;-;3\n"),
                  TABLE(.separator = CLEAVE_LITERAL(";"), .table = table));
  struct ArrowDeviceArrayStream stream = stream_of(job);
  ck_assert_str_eq(schema_text(&stream), "d:l c:tdD b:l a:c ");
  ck_assert_str_eq(cleave_table_type(job, 1), "date");
  stream.release(&stream);
}
END_TEST

START_TEST(the_name_fills_the_source_column_and_only_json_overrules_its_ending) {
  const struct cleave_table_options *table =
      CLEAVE_TABLE_OPTIONS(.source_column = "file", .only_json = true);
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.result = CLEAVE_TABLE, .name = _i ? "in/x.csv" : NULL, .table = table);
  struct ArrowDeviceArrayStream stream =
      stream_of(table_start(test_client, blob_of_text("[{\"a\":1}]"), options));
  ck_assert_str_eq(schema_text(&stream), "a:l file:u ");
  struct ArrowDeviceArray rows;
  ck_assert_int_eq(stream.get_next(&stream, &rows), 0);
  const char *name = _i ? "in/x.csv" : "-";
  const void **buffers = rows.array.children[1]->buffers;
  ck_assert_int_eq(((const int32_t *)buffers[1])[1], strlen(name));
  ck_assert_mem_eq(buffers[2], name, strlen(name));
  rows.array.release(&rows.array);
  stream.release(&stream);

  struct cleave_error error;
  struct cleave_job *job = table_start(test_client, numbered_rows(9), TABLE(.table = table));
  ck_assert(!cleave_finish(job, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "`only_json` does not go with --format csv");
}
END_TEST

static void *release_rows(void *rows) {
  ((struct ArrowArray *)rows)->release(rows);
  return NULL;
}

START_TEST(a_row_of_many_batches_is_put_together) {
  struct blob cell = blob_repeat("0123456789abcdef", 3 << 20), text = blob_of_text("id,word\n1,");
  blob_add(&text, cell.data, cell.size);
  struct ArrowArrayStream stream;
  ck_assert(
      cleave_arrow_stream(table_start(test_client, text, TABLE(.header = true)), &stream, NULL));
  struct ArrowArray rows;
  if (stream.get_next(&stream, &rows) != 0) ck_abort_msg("%s", stream.get_last_error(&stream));
  stream.release(&stream);
  const struct ArrowArray *words = rows.children[1];
  size_t size = (size_t)((const int32_t *)words->buffers[1])[1];
  blob_assert_equal(blob_of(words->buffers[2], size), cell, "the cell");
  pthread_t thread;
  ck_assert_int_eq(pthread_create(&thread, NULL, release_rows, &rows), 0);
  pthread_join(thread, NULL);
}
END_TEST

START_TEST(rejects_come_beside_the_rows) {
  struct cleave_job *job =
      table_start(test_client, blob_of_text("id,word\n1,a\nx,b\n3\n4,d\n"),
                  TABLE(.invalid = CLEAVE_INVALID_NULL, .rejects = true, .header = true,
                        .table = CLEAVE_TABLE_OPTIONS(.types = CLEAVE_LIST("id", "int64"))));
  struct cleave_error error;
  ck_assert(!cleave_arrow_stream(job, &(struct ArrowArrayStream){0}, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "cleave_table_read");
  struct blob rejects = {0};
  int64_t length = 0, null_count = 0;
  const struct cleave_batch *batch;
  while (cleave_next(job, CLEAVE_FOREVER, &batch, &error) == CLEAVE_BATCH) {
    if (batch->stream == CLEAVE_STREAM_REJECTS) blob_add(&rejects, batch->data, batch->data_size);
    struct ArrowDeviceArray rows;
    enum cleave_table_step step = cleave_table_read(batch, CLEAVE_TABLE_OWN, &rows, &error);
    cleave_release(batch);
    if (step != CLEAVE_TABLE_ROWS) continue;
    length += rows.array.length;
    null_count += rows.array.children[0]->null_count;
    rows.array.release(&rows.array);
  }
  const struct cleave_report *report = cleave_job_report(job);
  ck_assert(length == 3 && null_count == 1);
  ck_assert(report->count == 3 && report->bad_count == 1 && report->nulled_count == 1);
  ck_assert_pstr_eq(rejects.data, "3\n");
}
END_TEST

// The late key comes after a whole table has been begun without it.
START_TEST(nested_columns_come_through_a_stream) {
  struct blob text = blob_repeat("{\"l\":[{\"t\":\"a\"}]}\n", ROW_COUNT);
  blob_add_text(&text, "{\"l\":[null,{\"n\":7,\"t\":\"\\ud83d\"}]}\n");
  struct cleave_job *job = table_start(
      test_client, text,
      CLEAVE_OPTIONS(.result = CLEAVE_TABLE, .table = CLEAVE_TABLE_OPTIONS(.whole = _i)));
  struct ArrowDeviceArrayStream stream = stream_of(job);
  struct ArrowSchema schema;
  ck_assert_int_eq(stream.get_schema(&stream, &schema), 0);
  const struct ArrowSchema *element = schema.children[0]->children[0];
  ck_assert_str_eq(schema.children[0]->format, "+l");
  ck_assert(strcmp(element->format, "+s") == 0 && element->n_children == 2);
  ck_assert_str_eq(element->children[1]->name, "n");
  ck_assert_str_eq(cleave_table_type(job, 0), "list<struct<t:string,n:int64>>");
  schema.release(&schema);

  struct blob arrays = stream_gather(&stream);
  struct ArrowDeviceArray *rows = (struct ArrowDeviceArray *)arrays.data;
  size_t count = arrays.size / sizeof *rows;
  struct ArrowArray *field = rows[count - 1].array.children[0]->children[0]->children[1];
  struct ArrowArray moved = *field;  // which outlives its parents
  field->release = NULL;
  int64_t length = 0;
  for (size_t i = 0; i < count; i++) {
    length += rows[i].array.length;
    rows[i].array.release(&rows[i].array);
  }
  ck_assert_int_eq(length, ROW_COUNT + 1);
  ck_assert_int_eq(moved.null_count, moved.length - 1);
  ck_assert_int_eq(((const int64_t *)moved.buffers[1])[moved.length - 1], 7);
  moved.release(&moved);
}
END_TEST

START_TEST(halves_of_surrogate_pairs_are_reported) {
  struct outcome outcome = job_try(blob_of_text("{\"t\":[\"\\ud83d\",\"\\ude00\"]}\n"), FROM_MEMORY,
                                   CLEAVE_OPTIONS(.result = CLEAVE_TABLE));
  assert_done(&outcome.error);
  ck_assert_str_eq(outcome.data.data, "[\xef\xbf\xbd,\xef\xbf\xbd]\n");
  ck_assert_uint_eq(outcome.report.replaced_count, 2);
}
END_TEST

START_TEST(a_schema_job_and_an_empty_input_give_no_rows) {
  struct ArrowDeviceArrayStream stream = stream_of(table_start(
      test_client, numbered_rows(9), CLEAVE_OPTIONS(.result = CLEAVE_SCHEMA, .format = "csv")));
  ck_assert_str_eq(schema_text(&stream), "id:l word:u ");
  ck_assert_uint_eq(stream_gather(&stream).size, 0);
  stream = stream_of(table_start(test_client, blob_of_text(""), TABLE()));
  ck_assert_str_eq(schema_text(&stream), "");
  ck_assert_uint_eq(stream_gather(&stream).size, 0);
}
END_TEST

START_TEST(misuse_is_an_error) {
  struct blob text = numbered_rows(9);
  struct ArrowDeviceArrayStream stream = stream_of(table_start(
      test_client, text, TABLE(.table = CLEAVE_TABLE_OPTIONS(.columns = CLEAVE_LIST("nowhere")))));
  ck_assert_int_eq(stream.get_schema(&stream, &(struct ArrowSchema){0}), EINVAL);
  ck_assert_ptr_nonnull(strstr(stream.get_last_error(&stream), "nowhere"));
  stream.release(&stream);

  struct cleave_error error;
  struct cleave_job *job =
      table_start(test_client, text, TABLE(.table = CLEAVE_TABLE_OPTIONS(.place = CLEAVE_ON_GPU)));
  ck_assert(!cleave_arrow_stream(job, &(struct ArrowArrayStream){0}, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "cleave_arrow_device_stream");
  cleave_job_close(job);

  job = table_start(test_client, text, CLEAVE_OPTIONS(.result = CLEAVE_RECORDS));
  ck_assert(!cleave_arrow_device_stream(job, &stream, NULL));
  const struct cleave_batch *batch;
  ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  struct ArrowDeviceArray rows;
  ck_assert_int_eq(cleave_table_read(batch, CLEAVE_TABLE_OWN, &rows, NULL), CLEAVE_TABLE_FAILED);

  ck_assert(!cleave_submit(test_client, CLEAVE_MEMORY("", 0),
                           TABLE(.table = &(struct cleave_table_options){0}), &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "struct_size");
}
END_TEST

// As the Python package declares it. A stream cannot be left while it reads a whole table.
enum cleave_table_step cleave_python_gather(const struct cleave_batch *batch,
                                            struct cleave_error *error);

static size_t count_copying_threads(void) {
  glob_t names;
  ck_assert_int_eq(glob("/proc/self/task/*/comm", 0, NULL, &names), 0);
  size_t count = 0;
  for (size_t i = 0; i < names.gl_pathc; i++) {
    char name[32] = "";
    FILE *file = fopen(names.gl_pathv[i], "re");
    count += file && fgets(name, sizeof name, file) && strcmp(name, "cleave-copy\n") == 0;
    if (file) fclose(file);
  }
  globfree(&names);
  return count;
}

static struct cleave_job *large_whole_table_start(void) {
  return table_start(test_client, numbered_rows(PAST_THE_SAMPLE),
                     TABLE(.chunk_size = 1 << 20, .table = CLEAVE_TABLE_OPTIONS(.whole = true)));
}

START_TEST(the_threads_of_a_whole_table_end_with_the_read) {
  struct ArrowDeviceArrayStream stream = stream_of(large_whole_table_start());
  ck_assert_str_eq(schema_text(&stream), "id:l word:u ");
  AWAIT(count_copying_threads() == 0);
  assert_numbered(stream_gather(&stream), PAST_THE_SAMPLE);
}
END_TEST

START_TEST(the_threads_of_a_whole_table_end_with_its_job) {
  struct cleave_job *job = large_whole_table_start();
  const struct cleave_batch *batch;
  while (count_copying_threads() == 0 &&
         cleave_next(job, CLEAVE_FOREVER, &batch, NULL) == CLEAVE_BATCH) {
    ck_assert_int_ne(cleave_python_gather(batch, NULL), CLEAVE_TABLE_FAILED);
  }
  cleave_job_close(job);
  AWAIT(count_copying_threads() == 0);
}
END_TEST

START_TEST(gpu_arrays_outlive_their_daemon) {
  assert_outlives_its_daemon(_i, CLEAVE_ON_GPU);
}
END_TEST

START_TEST(a_late_value_decides_the_type_on_the_gpu) {
  assert_late_value_decides(_i, CLEAVE_ON_GPU);
}
END_TEST

START_TEST(a_hidden_gpu_fails_the_job) {
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  struct ArrowDeviceArrayStream stream = stream_of(table_start(
      test_client, numbered_rows(9), TABLE(.table = CLEAVE_TABLE_OPTIONS(.place = CLEAVE_ON_GPU))));
  struct ArrowDeviceArray rows;
  ck_assert_int_eq(stream.get_next(&stream, &rows), EIO);
  ck_assert_ptr_nonnull(strstr(stream.get_last_error(&stream), "CUDA"));
  stream.release(&stream);
}
END_TEST

void table_stream_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, arrays_outlive_their_daemon, 0, 2);
  tcase_add_loop_test(tests, a_late_value_decides_the_type, 0, 2);
  tcase_add_test(tests, options_reach_the_daemon);
  tcase_add_loop_test(tests, the_name_fills_the_source_column_and_only_json_overrules_its_ending, 0,
                      2);
  tcase_add_test(tests, a_row_of_many_batches_is_put_together);
  tcase_add_test(tests, rejects_come_beside_the_rows);
  tcase_add_loop_test(tests, nested_columns_come_through_a_stream, 0, 2);
  tcase_add_test(tests, halves_of_surrogate_pairs_are_reported);
  tcase_add_test(tests, a_schema_job_and_an_empty_input_give_no_rows);
  tcase_add_test(tests, misuse_is_an_error);
  tcase_add_test(tests, the_threads_of_a_whole_table_end_with_the_read);
  tcase_add_test(tests, the_threads_of_a_whole_table_end_with_its_job);
}

void table_device_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, gpu_arrays_outlive_their_daemon, 0, 2);
  tcase_add_loop_test(tests, a_late_value_decides_the_type_on_the_gpu, 0, 2);
  tcase_add_test(tests, a_hidden_gpu_fails_the_job);
}
