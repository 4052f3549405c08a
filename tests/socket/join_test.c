// cleave_join: whole records, wherever the batches end.
#include "tests/socket/sample.h"

static const uint64_t CHUNK_SIZES[] = {64, 1000, 1 << 20};
enum { CHUNK_CASES = sizeof CHUNK_SIZES / sizeof *CHUNK_SIZES };

static void outcome_add_record(struct outcome *outcome, const void *bytes, size_t size) {
  blob_add(&outcome->data, bytes, size);
  blob_add_value(&outcome->values, (int64_t)outcome->data.size);
}

// Reads one stream to the job's end, even after a failure. The outcome's error is the job's.
static struct outcome outcome_joined(struct blob text, const struct cleave_options *options,
                                     enum cleave_stream stream, uint64_t limit) {
  struct cleave_job *job = job_start(test_client, CLEAVE_MEMORY(text.data, text.size), options);
  struct outcome outcome = {0};
  struct cleave_error error = {0};
  const struct cleave_batch *batch;
  while (cleave_next(job, CLEAVE_FOREVER, &batch, &outcome.error) == CLEAVE_BATCH) {
    if (batch->stream == stream) {
      const uint8_t *place = batch->data;
      bool joined = cleave_join(batch, limit, &error);
      ck_assert(cleave_join(batch, limit, NULL) == joined);  // a second call changes nothing
      ck_assert(!batch->unfinished && batch->data == place);
      if (batch->joined.data) outcome_add_record(&outcome, batch->joined.data, batch->joined.size);
      for (size_t i = 1; i < batch->value_count; i++) {
        int64_t start = cleave_value(batch, i - 1);
        outcome_add_record(&outcome, batch->data + start, (size_t)(cleave_value(batch, i) - start));
      }
    }
    cleave_release(batch);
  }
  ck_assert_str_eq(error.message, outcome.error.message);
  cleave_job_close(job);
  return outcome;
}

START_TEST(joined_records_are_the_sample_s) {
  struct sample sample = sample_make(_i % SAMPLE_KINDS, 20000);
  struct cleave_options options = sample.options;
  options.result = CLEAVE_RECORDS;
  options.chunk_size = 64;
  options.offset_width = _i < SAMPLE_KINDS ? 64 : 32;
  options.strip = _i >= SAMPLE_KINDS && _i % SAMPLE_KINDS != SAMPLE_MACHINE;
  struct outcome outcome = outcome_joined(sample.text, &options, CLEAVE_STREAM_RESULT, 0);
  struct outcome expected = sample_expect(&sample, &options);
  assert_done(&outcome.error);
  blob_assert_equal(outcome.data, expected.data, "data");
  blob_assert_equal(outcome.values, expected.values, "ends");
}
END_TEST

START_TEST(long_record_fails_the_job_after_those_in_front) {
  struct blob good = blob_repeat("good\n", 300), text = blob_of(good.data, good.size);
  blob_add_text(&text, blob_repeat("x", 499).data);
  blob_add_text(&text, blob_repeat("\nlater", 500).data);
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .format = "csv", .chunk_size = CHUNK_SIZES[_i],
                     .max_record_size = 499);

  struct outcome outcome = outcome_joined(text, options, CLEAVE_STREAM_RESULT, 0);
  assert_error(&outcome.error, CLEAVE_ERROR_LIMIT, "record 300 (from 0) is longer");
  ck_assert_int_eq(outcome.error.position, CHUNK_SIZES[_i] == 64 ? 1500 : -1);
  blob_assert_equal(outcome.data, good, "data");

  outcome = outcome_joined(text, options, CLEAVE_STREAM_RESULT, 500);
  assert_done(&outcome.error);
  blob_assert_equal(outcome.data, text, "data");
}
END_TEST

START_TEST(rejects_are_joined_too) {
  struct blob bad = blob_repeat("[", 700), text = {0};
  blob_add_text(&bad, "\n");
  for (int i = 0; i < 3; i++) {
    blob_add_text(&text, "1\n");
    blob_add_text(&text, bad.data);
  }
  const struct cleave_options *options =
      CLEAVE_OPTIONS(.result = CLEAVE_COUNT, .format = "jsonl", .invalid = CLEAVE_INVALID_SKIP,
                     .rejects = true, .chunk_size = CHUNK_SIZES[_i]);
  struct outcome outcome = outcome_joined(text, options, CLEAVE_STREAM_REJECTS, 0);
  assert_done(&outcome.error);
  blob_assert_equal(outcome.data, blob_repeat(bad.data, 3), "data");
  blob_assert_equal(outcome.values, blob_of((int64_t[]){701, 1402, 2103}, 24), "ends");
}
END_TEST

START_TEST(batch_of_offsets_is_refused) {
  struct cleave_job *job = job_start(test_client, CLEAVE_MEMORY("a\nb\n", 4), CLEAVE_OPTIONS());
  const struct cleave_batch *batch;
  ck_assert_int_eq(cleave_next(job, CLEAVE_FOREVER, &batch, NULL), CLEAVE_BATCH);
  struct cleave_error error;
  ck_assert(!cleave_join(batch, 0, &error) && !cleave_join(NULL, 0, NULL));
  assert_error(&error, CLEAVE_ERROR_USAGE, "batch of records");
  ck_assert(cleave_finish(job, NULL));
  cleave_job_close(job);
}
END_TEST

void join_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, joined_records_are_the_sample_s, 0, 2 * SAMPLE_KINDS);
  tcase_add_loop_test(tests, long_record_fails_the_job_after_those_in_front, 0, CHUNK_CASES);
  tcase_add_loop_test(tests, rejects_are_joined_too, 0, CHUNK_CASES);
  tcase_add_test(tests, batch_of_offsets_is_refused);
}
