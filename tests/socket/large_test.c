// Positions and counts past 2^31 and 2^32, on sparse files that take no memory.
#include <unistd.h>

#include "tests/socket/outcome.h"

#define GIB (INT64_C(1) << 30)

// Zeros, but for a newline just before each of these.
static const int64_t OFFSETS[] = {0,           2 * GIB - 1, 2 * GIB,     2 * GIB + 1,
                                  4 * GIB - 1, 4 * GIB,     4 * GIB + 1, 4 * GIB + 1000};

enum { OFFSET_COUNT = sizeof OFFSETS / sizeof *OFFSETS };

static struct outcome job_try_sparse(const struct cleave_options *options) {
  int fd = file_holding((struct blob){0});
  for (size_t i = 1; i < OFFSET_COUNT; i++) {
    ck_assert_int_eq(pwrite(fd, "\n", 1, OFFSETS[i] - 1), 1);
  }
  struct cleave_job *job = job_start(test_client, CLEAVE_FD(fd), options);
  close(fd);
  return outcome_of(job, options->result);
}

static struct blob offsets_from(size_t first, size_t count) {
  return blob_of(OFFSETS + first, count * sizeof *OFFSETS);
}

START_TEST(offsets_pass_32_bits) {
  struct outcome outcome = job_try_sparse(CLEAVE_OPTIONS());
  assert_done(&outcome.error);
  blob_assert_equal(outcome.values, offsets_from(0, OFFSET_COUNT), "offsets");
  ck_assert_uint_eq(outcome.report.input_bytes, OFFSETS[OFFSET_COUNT - 1]);
}
END_TEST

START_TEST(range_passes_32_bits) {
  struct cleave_range range = {4 * GIB - 10, 11};
  struct outcome outcome = job_try_sparse(CLEAVE_OPTIONS(.format = "lines", .range = &range));
  assert_done(&outcome.error);
  blob_assert_equal(outcome.values, offsets_from(4, 3), "offsets");
}
END_TEST

START_TEST(width_32_holds_its_largest_value_and_never_wraps) {
  struct cleave_range range = {2 * GIB - 10, 10};
  struct cleave_options options =
      *CLEAVE_OPTIONS(.result = CLEAVE_SPANS, .strip = true, .offset_width = 32, .range = &range);
  struct outcome outcome = job_try_sparse(&options);
  assert_done(&outcome.error);
  blob_assert_equal(outcome.values, blob_of((int64_t[]){INT32_MAX, INT32_MAX}, 16), "span");

  options.strip = false;
  for (options.result = CLEAVE_OFFSETS; options.result <= CLEAVE_SPANS; options.result++) {
    outcome = job_try_sparse(&options);
    assert_error(&outcome.error, CLEAVE_ERROR_INPUT, "32");
    for (size_t i = 0; i < blob_value_count(outcome.values); i++) {
      ck_assert_int_eq(blob_value(outcome.values, i), INT32_MAX);
    }
  }
}
END_TEST

static struct cleave_job *job_start_on_zeros(off_t size, const struct cleave_options *options) {
  int fd = file_of_zeros(size);
  struct cleave_job *job = job_start(test_client, CLEAVE_FD(fd), options);
  close(fd);
  return job;
}

START_TEST(record_count_passes_32_bits) {
  struct cleave_job *job =
      job_start_on_zeros(4 * GIB + 5, CLEAVE_OPTIONS(.delimiter = {"", 1}, .result = CLEAVE_COUNT));
  ck_assert(cleave_finish(job, NULL));
  ck_assert_uint_eq(cleave_job_report(job)->count, 4 * GIB + 5);
}
END_TEST

START_TEST(output_count_passes_32_bits) {
  struct cleave_job *job = job_start_on_zeros(
      GIB / 4 + 1, CLEAVE_OPTIONS(.machine_text = CLEAVE_LITERAL("a any a \"0123456789abcdef\"\n"),
                                  .result = CLEAVE_OUTPUT_COUNT));
  ck_assert(cleave_finish(job, NULL));
  ck_assert_uint_eq(cleave_job_report(job)->count, 4 * GIB + 16);
}
END_TEST

void large_add_tests(TCase *tests) {
  tcase_set_tags(tests, "large");
  tcase_add_test(tests, offsets_pass_32_bits);
  tcase_add_test(tests, range_passes_32_bits);
  tcase_add_test(tests, width_32_holds_its_largest_value_and_never_wraps);
  tcase_add_test(tests, record_count_passes_32_bits);
  tcase_add_test(tests, output_count_passes_32_bits);
}
