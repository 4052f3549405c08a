// Buffers as output, given at the start or after a count. On the CUDA engine, GPU buffers too.
#include <string.h>

#include "tests/socket/sample.h"

// The tests' loops run over both; the CPU engine has host buffers alone.
static enum cleave_place place_for(int turn) {
  return turn % 2 && test_engine == CLEAVE_ENGINE_CUDA ? CLEAVE_ON_GPU : CLEAVE_ON_HOST;
}

static struct blob buffer_read(struct cleave_buffer *buffer, uint64_t size) {
  if (size == 0) return (struct blob){0};
  struct cleave_buffer *copy = buffer_create(size, CLEAVE_ON_HOST);
  ck_assert(cleave_buffer_copy(copy, 0, buffer, 0, size, NULL));
  struct blob content = blob_of(cleave_buffer_data(copy), size);
  cleave_buffer_close(copy);
  return content;
}

struct supplier {
  enum cleave_place place;
  uint64_t shortfall;
  int calls;
  uint64_t data_size, values_size;
  struct cleave_output output;
};

static bool supply(void *context, uint64_t data_size, uint64_t values_size,
                   struct cleave_output *output) {
  struct supplier *supplier = context;
  if (data_size) output->data = buffer_create(data_size - supplier->shortfall, supplier->place);
  if (values_size) output->values = buffer_create(values_size, supplier->place);
  supplier->calls++;
  supplier->data_size = data_size;
  supplier->values_size = values_size;
  supplier->output = *output;
  return true;
}

static bool decline(void *context, uint64_t data_size, uint64_t values_size,
                    struct cleave_output *output) {
  (void)context, (void)data_size, (void)values_size, (void)output;
  return false;
}

static const struct cleave_options JOBS[] = {
    {.format = "csv"},
    {.format = "csv", .result = CLEAVE_SPANS, .range = &(struct cleave_range){100001, 200000}},
    {.format = "csv", .result = CLEAVE_RECORDS, .strip = true, .chunk_size = 30011},
    {.machine = "csv-to-tsv", .result = CLEAVE_OUTPUT_BYTES},
    {.machine = "csv-fields", .result = CLEAVE_OUTPUT_BYTES_AND_INDEXES, .chunk_size = 30011},
};

enum { JOB_COUNT = sizeof JOBS / sizeof *JOBS };

// What the batches of the same job hold. In a buffer, the ends of records follow a 0.
static struct outcome job_expect(struct blob input, struct cleave_options *options, int turn) {
  *options = JOBS[turn / 2];
  options->struct_size = sizeof *options;
  options->comment = CLEAVE_LITERAL("#");
  struct outcome expected = job_run(input, FROM_FILE, options);
  if (options->result == CLEAVE_RECORDS) {
    struct blob values = blob_of(&(int64_t){0}, sizeof(int64_t));
    blob_add(&values, expected.values.data, expected.values.size);
    expected.values = values;
  }
  return expected;
}

static void output_check(struct cleave_output output, const struct outcome *outcome,
                         const struct outcome *expected) {
  ck_assert_uint_eq(outcome->data.size + outcome->values.size, 0);
  ck_assert_uint_eq(outcome->report.count, expected->report.count);
  blob_assert_equal(buffer_read(output.data, outcome->report.data_size), expected->data, "data");
  blob_assert_equal(buffer_read(output.values, outcome->report.value_count * sizeof(int64_t)),
                    expected->values, "values");
}

START_TEST(output_fills_given_buffers) {
  struct blob input = sample_make(SAMPLE_CSV, 500000).text;
  struct cleave_options options;
  struct outcome expected = job_expect(input, &options, _i);
  if (expected.data.size) options.output.data = buffer_create(expected.data.size, place_for(_i));
  if (expected.values.size) {
    options.output.values = buffer_create(expected.values.size, place_for(_i));
  }
  struct outcome outcome = job_run(input, _i % 2 ? FROM_FILE : FROM_PIPE, &options);
  output_check(options.output, &outcome, &expected);
}
END_TEST

START_TEST(count_first_asks_for_the_exact_size) {
  struct blob input = sample_make(SAMPLE_CSV, 500000).text;
  struct cleave_options options;
  struct outcome expected = job_expect(input, &options, _i);
  struct supplier supplier = {.place = place_for(_i)};
  options.supply = supply;
  options.context = &supplier;
  enum route route = supplier.place == CLEAVE_ON_GPU ? FROM_GPU_BUFFER : FROM_FILE;
  if (_i % 2 == 0) route = FROM_HOST_BUFFER;

  struct outcome outcome = job_run(input, route, &options);
  ck_assert_int_eq(supplier.calls, 1);
  ck_assert_uint_eq(supplier.data_size, expected.data.size);
  ck_assert_uint_eq(supplier.values_size, expected.values.size);
  output_check(supplier.output, &outcome, &expected);
}
END_TEST

START_TEST(count_first_from_memory_of_any_size) {
  size_t lines = _i ? 1000000 : 0;
  struct supplier supplier = {0};
  job_run(blob_repeat("a\r", lines), FROM_MEMORY,
          CLEAVE_OPTIONS(.machine = "newlines", .result = CLEAVE_OUTPUT_BYTES, .supply = supply,
                         .context = &supplier));
  ck_assert_int_eq(supplier.calls, 1);
  blob_assert_equal(buffer_read(supplier.output.data, supplier.data_size),
                    blob_repeat("a\n", lines), "output");
}
END_TEST

START_TEST(small_or_refused_buffer_fails_the_job) {
  struct blob input = blob_repeat("a\r", 50000);
  struct supplier supplier = {.place = place_for(_i), .shortfall = 1};
  struct cleave_options options =
      *CLEAVE_OPTIONS(.machine = "newlines", .result = CLEAVE_OUTPUT_BYTES, .supply = supply,
                      .context = &supplier);
  struct outcome outcome = job_try(input, FROM_FILE, &options);
  ck_assert_int_ne(outcome.error.code, CLEAVE_OK);
  assert_error(&outcome.error, outcome.error.code, "buffer");

  options.supply = decline;
  outcome = job_try(input, FROM_FILE, &options);
  assert_error(&outcome.error, CLEAVE_ERROR_CANCELLED, "cancel");

  options.supply = NULL;
  options.output = supplier.output;
  outcome = job_try(input, FROM_FILE, &options);
  assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "buffer");
}
END_TEST

START_TEST(buffers_start_zeroed_and_copy_within_bounds) {
  struct cleave_buffer *from = buffer_holding(blob_of_text("abcdef"), place_for(_i));
  struct cleave_buffer *to = buffer_create(6, place_for(_i));
  ck_assert_uint_eq(cleave_buffer_size(to), 6);
  ck_assert((cleave_buffer_data(to) == NULL) == (place_for(_i) == CLEAVE_ON_GPU));
  ck_assert(cleave_buffer_copy(to, 1, from, 3, 3, NULL));
  blob_assert_equal(buffer_read(to, 6), blob_of("\0def\0\0", 6), "copy");

  struct cleave_error error;
  ck_assert(!cleave_buffer_copy(to, 4, from, 0, 3, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "buffer");
  ck_assert(!cleave_buffer_copy(to, 0, from, UINT64_MAX, 2, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "buffer");
  ck_assert(
      !cleave_finish(job_start(test_client, CLEAVE_BUFFER(from, 7), CLEAVE_OPTIONS()), &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, "buffer");
  ck_assert_ptr_null(cleave_buffer_create(test_client, 1ULL << 60, place_for(_i), &error));
  assert_error(&error, CLEAVE_ERROR_LIMIT, "buffer");
}
END_TEST

void buffer_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, output_fills_given_buffers, 0, 2 * JOB_COUNT);
  tcase_add_loop_test(tests, count_first_asks_for_the_exact_size, 0, 2 * JOB_COUNT);
  tcase_add_loop_test(tests, count_first_from_memory_of_any_size, 0, 2);
  tcase_add_loop_test(tests, small_or_refused_buffer_fails_the_job, 0, 2);
  tcase_add_loop_test(tests, buffers_start_zeroed_and_copy_within_bounds, 0, 2);
}
