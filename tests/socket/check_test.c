// Checks: inputs are drawn from lists of good and bad records, so each verdict is known.
#include <string.h>
#include <unistd.h>

#include "tests/socket/sample.h"
#include "tests/support/random.h"

struct specimen {
  const char *text;
  enum cleave_reason reason;
};

enum { GOOD_COUNT = 3, SPECIMEN_COUNT = 6 };

struct family {
  struct cleave_options options;
  const char *opening, *between, *terminator, *closing;
  struct specimen specimens[SPECIMEN_COUNT];  // the good ones first
};

static const struct family FAMILIES[] = {
    {{.format = "jsonl"},
     "",
     "",
     "\r\n",
     "",
     {{"{\"a\":[1,-2.5e3,{\"b\":null}]}", 0},
      {"\"\xc3\xa9\"", 0},
      {"7", 0},
      {"{\"a\":}", CLEAVE_REASON_SYNTAX},
      {"\"\xff\"", CLEAVE_REASON_UTF8},
      {"[[\"open", CLEAVE_REASON_TRUNCATED}}},
    {{.format = "json-array"},
     "[",
     ",\n",
     "",
     "]",
     {{"{\"a\":\"],\"}", 0},
      {"[[],[true]]", 0},
      {"7", 0},
      {"[1 2]", CLEAVE_REASON_SYNTAX},
      {"\"\xe2\x82\"", CLEAVE_REASON_UTF8},
      {"{\"a\":01}", CLEAVE_REASON_SYNTAX}}},
    {{.format = "csv", .fields = 2, .separator = {",", 1}},
     "",
     "",
     "\n",
     "",
     {{"1,\"a,\nb\"", 0},
      {",", 0},
      {"5\" nail,\xe2\x82\xac", 0},
      {"1,2,3", CLEAVE_REASON_FIELDS},
      {"\"1,2\"", CLEAVE_REASON_FIELDS},
      {"\xc3,b", CLEAVE_REASON_UTF8}}},
    {{.delimiter = {"<>", 2}},
     "",
     "",
     "<>",
     "",
     {{"plain text", 0},
      {"", 0},
      {"\xf0\x9f\x98\x80", 0},
      {"cut \xf0\x9f", CLEAVE_REASON_UTF8},
      {"\x80", CLEAVE_REASON_UTF8},
      {"\xed\xa0\x80", CLEAVE_REASON_UTF8}}},
};

enum { FAMILY_COUNT = sizeof FAMILIES / sizeof *FAMILIES };

// Two views of one text.
struct mixture {
  struct sample good, bad;
  struct blob reasons;
};

static struct mixture mixture_make(int family_index, size_t size, uint32_t bad_percent) {
  const struct family *family = &FAMILIES[family_index];
  struct random random = {test_seed() + size};
  struct mixture mixture = {0};
  struct blob text = blob_of_text(family->opening);
  for (size_t i = 0; text.size < size; i++) {
    bool is_bad = random_percent(&random, bad_percent);
    struct sample *sample = is_bad ? &mixture.bad : &mixture.good;
    struct specimen specimen =
        family->specimens[(is_bad ? GOOD_COUNT : 0) + random_below(&random, GOOD_COUNT)];
    if (is_bad) blob_add(&mixture.reasons, &(uint8_t){specimen.reason}, 1);
    if (i > 0) blob_add_text(&text, family->between);
    blob_add_value(&sample->starts, (int64_t)text.size);
    blob_add_text(&text, specimen.text);
    blob_add_value(&sample->content_ends, (int64_t)text.size);
    blob_add_text(&text, family->terminator);
    blob_add_value(&sample->ends, (int64_t)text.size);
  }
  blob_add_text(&text, family->closing);
  mixture.good.text = mixture.bad.text = text;
  mixture.good.options = family->options;
  mixture.good.options.struct_size = sizeof family->options;
  return mixture;
}

static void faults_check(const struct mixture *mixture, const struct outcome *faults) {
  blob_assert_equal(faults->values, mixture->bad.starts, "the bad records' starts");
  blob_assert_equal(faults->data, mixture->reasons, "their reasons");
}

static const struct {
  size_t size;
  uint32_t bad_percent;
  enum route route;
  uint64_t chunk_size;
} WAYS[] = {
    {3000000, 1, FROM_FILE, 0}, {300000, 100, FROM_PIPE, 0},          {300000, 0, FROM_MEMORY, 0},
    {9000, 30, FROM_FILE, 64},  {100000, 30, FROM_HOST_BUFFER, 4099},
};

enum { WAY_COUNT = sizeof WAYS / sizeof *WAYS };

START_TEST(check_gives_each_bad_record_and_its_reason) {
  for (size_t way = 0; way < WAY_COUNT; way++) {
    struct mixture mixture = mixture_make(_i, WAYS[way].size, WAYS[way].bad_percent);
    struct cleave_options options = mixture.good.options;
    options.result = CLEAVE_CHECK;
    options.chunk_size = WAYS[way].chunk_size;
    struct outcome outcome = job_run(mixture.good.text, WAYS[way].route, &options);
    faults_check(&mixture, &outcome);
    ck_assert_uint_eq(outcome.report.bad_count, mixture.reasons.size);
    ck_assert_uint_eq(outcome.report.count,
                      mixture.reasons.size + blob_value_count(mixture.good.starts));
  }
}
END_TEST

START_TEST(skip_gives_the_good_records) {
  for (size_t turn = 0; turn < 2 * WAY_COUNT; turn++) {
    size_t way = turn % WAY_COUNT;
    struct mixture mixture = mixture_make(_i, WAYS[way].size, WAYS[way].bad_percent);
    struct cleave_options options = mixture.good.options;
    options.invalid = CLEAVE_INVALID_SKIP;
    options.result = (enum cleave_result)(CLEAVE_SPANS + turn % 3);
    options.strip = turn % 2 && options.result != CLEAVE_COUNT;
    options.chunk_size = WAYS[way].chunk_size;
    struct outcome outcome = job_run(mixture.good.text, WAYS[way].route, &options);
    sample_check(&mixture.good, &options, &outcome);
    ck_assert_uint_eq(outcome.report.bad_count, mixture.reasons.size);
  }
}
END_TEST

START_TEST(rejects_come_beside_the_good_records) {
  struct mixture mixture = mixture_make(_i, 1000000, 20);
  struct cleave_options options = mixture.good.options;
  options.result = CLEAVE_RECORDS;
  options.invalid = CLEAVE_INVALID_SKIP;
  options.rejects = options.strip = true;
  options.chunk_size = 30011;
  int fd = file_holding(mixture.good.text);
  struct cleave_job *job = job_start(test_client, CLEAVE_FD(fd), &options);
  close(fd);

  struct outcome streams[3] = {0};
  const struct cleave_batch *batch;
  while (cleave_next(job, CLEAVE_FOREVER, &batch, &streams[0].error) == CLEAVE_BATCH) {
    outcome_add_batch(&streams[batch->stream], batch,
                      batch->stream == CLEAVE_STREAM_FAULTS ? CLEAVE_CHECK : CLEAVE_RECORDS);
    cleave_release(batch);
  }
  streams[CLEAVE_STREAM_RESULT].report = *cleave_job_report(job);
  sample_check(&mixture.good, &options, &streams[CLEAVE_STREAM_RESULT]);
  faults_check(&mixture, &streams[CLEAVE_STREAM_FAULTS]);
  streams[CLEAVE_STREAM_REJECTS].report.count = cleave_job_report(job)->bad_count;
  options.strip = false;
  sample_check(&mixture.bad, &options, &streams[CLEAVE_STREAM_REJECTS]);
  ck_assert_str_eq(cleave_reason_name(job, CLEAVE_REASON_UTF8), "utf8");
  ck_assert_str_eq(cleave_reason_name(job, 200), "unknown");
}
END_TEST

START_TEST(fail_stops_at_the_first_bad_record) {
  struct mixture mixture = mixture_make(_i, 100000, 1);
  struct cleave_options options = mixture.good.options;
  options.result = CLEAVE_RECORDS;
  options.invalid = CLEAVE_INVALID_FAIL;
  for (options.chunk_size = 0; options.chunk_size <= 67; options.chunk_size += 67) {
    struct outcome outcome = job_try(mixture.good.text, FROM_FILE, &options);
    ck_assert_int_eq(outcome.error.code, CLEAVE_ERROR_INPUT);
    ck_assert_int_eq(outcome.error.position, blob_value(mixture.bad.starts, 0));
    ck_assert_int_eq(outcome.error.reason, mixture.reasons.data[0]);

    struct cleave_options before = options;
    before.range = &(struct cleave_range){0, (uint64_t)outcome.error.position};
    outcome.error.code = CLEAVE_OK;
    outcome.report.count = blob_value_count(outcome.values);
    sample_check(&mixture.good, &before, &outcome);
  }
}
END_TEST

START_TEST(checks_of_ranges_add_up) {
  struct mixture mixture = mixture_make(_i, 130, 50);
  struct cleave_options options = mixture.good.options;
  options.result = CLEAVE_CHECK;
  for (uint64_t cut = 0; cut <= mixture.good.text.size; cut++) {
    struct cleave_range ranges[] = {{0, cut}, {cut, CLEAVE_TO_END}};
    struct outcome whole = {0};
    for (options.range = ranges; options.range < ranges + 2; options.range++) {
      struct outcome part = job_run(mixture.good.text, FROM_MEMORY, &options);
      blob_add(&whole.values, part.values.data, part.values.size);
      blob_add(&whole.data, part.data.data, part.data.size);
    }
    faults_check(&mixture, &whole);
  }
}
END_TEST

START_TEST(nesting_stops_at_1024) {
  struct blob input = {0};
  for (size_t depth = 1024; depth <= 1025; depth++) {
    blob_add_text(&input, blob_repeat("[", depth).data);
    blob_add_text(&input, blob_repeat("]", depth).data);
    blob_add_text(&input, "\n");
  }
  struct outcome outcome = job_run(
      input, FROM_MEMORY, CLEAVE_OPTIONS(.format = _i ? "json" : "jsonl", .result = CLEAVE_CHECK));
  blob_assert_equal(outcome.values, blob_of(&(int64_t){2049}, 8), "starts");
  ck_assert_int_eq(outcome.data.data[0], CLEAVE_REASON_DEPTH);
}
END_TEST

START_TEST(only_a_held_record_has_a_size_limit) {
  struct blob input = blob_of_text("a\n");
  blob_add_text(&input, blob_repeat("b", 100000).data);
  struct cleave_options options =
      *CLEAVE_OPTIONS(.result = CLEAVE_CHECK, .max_record_size = 1000, .chunk_size = _i ? 256 : 0);
  ck_assert_uint_eq(job_run(input, FROM_FILE, &options).report.count, 2);
  options.result = CLEAVE_RECORDS;
  options.invalid = CLEAVE_INVALID_SKIP;
  struct outcome outcome = job_try(input, FROM_FILE, &options);
  ck_assert_ptr_nonnull(strstr(outcome.error.message, "--max-record-size"));
  ck_assert_int_eq(outcome.error.position, 2);
  blob_assert_equal(outcome.data, blob_of_text("a\n"), "records");
}
END_TEST

// Each format's sample is all good records. That of JSON Lines is not, and is left out.
START_TEST(good_records_pass_in_every_format_and_range) {
  struct sample sample = sample_make(_i, 300);
  struct cleave_options options = sample.options;
  options.invalid = CLEAVE_INVALID_FAIL;
  enum route last = test_engine == CLEAVE_ENGINE_CUDA ? FROM_GPU_BUFFER : FROM_MEMORY;
  for (uint64_t cut = 0; cut <= sample.text.size; cut++) {
    struct cleave_range range = {cut, cut % 7 ? 150 : CLEAVE_TO_END};
    options.range = &range;
    options.result = (enum cleave_result)(cut % (CLEAVE_PARTS + 1));
    options.part_size = options.result == CLEAVE_PARTS ? 40 : 0;
    options.strip = cut % 4 && (options.result == CLEAVE_SPANS || options.result == CLEAVE_RECORDS);
    options.chunk_size = 64 + cut % 11;
    sample_run(&sample, cut % 3 ? FROM_FILE : last, &options);
  }
}
END_TEST

// More records and faults than one round of a chunk can list.
START_TEST(tiny_records_all_count) {
  struct sample good = {.text = blob_repeat("\n\xff\n", 700000)};
  for (int64_t start = 0; start < (int64_t)good.text.size; start += 3) {
    blob_add_value(&good.starts, start);
    blob_add_value(&good.ends, start + 1);
  }
  struct cleave_options options =
      *CLEAVE_OPTIONS(.result = CLEAVE_SPANS + _i, .invalid = CLEAVE_INVALID_SKIP);
  struct outcome outcome = job_run(good.text, FROM_FILE, &options);
  sample_check(&good, &options, &outcome);
  ck_assert_uint_eq(outcome.report.bad_count, 700000);
}
END_TEST

START_TEST(a_record_larger_than_any_batch_is_held_whole) {
  struct blob large = blob_of_text("\"");
  blob_add_text(&large, blob_repeat("0123456789\xc3\xa9", 1000000).data);
  struct blob good = blob_of_text(large.data);
  blob_add_text(&good, "\"\n1\n");
  struct blob input = blob_of_text(large.data);
  blob_add_text(&input, "\n");
  blob_add_text(&input, good.data);
  struct outcome outcome = job_run(
      input, _i ? FROM_PIPE : FROM_FILE,
      CLEAVE_OPTIONS(.format = "jsonl", .result = CLEAVE_RECORDS, .invalid = CLEAVE_INVALID_SKIP));
  blob_assert_equal(outcome.data, good, "records");
  ck_assert_uint_eq(outcome.report.count, 2);
  ck_assert_uint_eq(outcome.report.bad_count, 1);
}
END_TEST

START_TEST(offsets_stop_with_the_bad_record_s_start) {
  struct outcome outcome =
      job_try(blob_of_text("1\n22\nx\n3\n"), FROM_MEMORY,
              CLEAVE_OPTIONS(.format = "jsonl", .invalid = CLEAVE_INVALID_FAIL));
  assert_error(&outcome.error, CLEAVE_ERROR_INPUT, "byte 5 is bad: syntax");
  blob_assert_equal(outcome.values, blob_of((int64_t[]){0, 2, 5}, 24), "offsets");
}
END_TEST

void check_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, check_gives_each_bad_record_and_its_reason, 0, FAMILY_COUNT);
  tcase_add_loop_test(tests, skip_gives_the_good_records, 0, FAMILY_COUNT);
  tcase_add_loop_test(tests, rejects_come_beside_the_good_records, 0, FAMILY_COUNT);
  tcase_add_loop_test(tests, fail_stops_at_the_first_bad_record, 0, FAMILY_COUNT);
  tcase_add_loop_test(tests, checks_of_ranges_add_up, 0, FAMILY_COUNT);
  tcase_add_loop_test(tests, good_records_pass_in_every_format_and_range, 0, SAMPLE_JSONL);
  tcase_add_loop_test(tests, good_records_pass_in_every_format_and_range, SAMPLE_JSONL + 1,
                      SAMPLE_KINDS);
  tcase_add_loop_test(tests, tiny_records_all_count, 0, 3);
  tcase_add_loop_test(tests, a_record_larger_than_any_batch_is_held_whole, 0, 2);
  tcase_add_test(tests, offsets_stop_with_the_bad_record_s_start);
  tcase_add_loop_test(tests, nesting_stops_at_1024, 0, 2);
  tcase_add_loop_test(tests, only_a_held_record_has_a_size_limit, 0, 2);
}
