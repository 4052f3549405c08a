// Ranges give exactly the records that start in them, by reading back or from summaries.
#include <stdlib.h>

#include "tests/socket/sample.h"
#include "tests/support/random.h"

enum { MAX_RANGES = 8 };

static struct cleave_bytes summary_of(struct blob text, enum route route,
                                      const struct cleave_options *format,
                                      struct cleave_range range) {
  struct cleave_options options = *format;
  options.result = CLEAVE_SUMMARY;
  options.range = &range;
  struct blob summary = job_run(text, route, &options).summary;
  return (struct cleave_bytes){summary.data, summary.size};
}

// Results take turns, so that each meets many cuts.
static void options_choose_result(struct cleave_options *options, size_t turn) {
  static const enum cleave_result RESULTS[] = {CLEAVE_OFFSETS, CLEAVE_SPANS, CLEAVE_RECORDS,
                                               CLEAVE_COUNT, CLEAVE_RECORDS};
  options->result = RESULTS[turn % 5];
  options->strip =
      turn % 2 && (options->result == CLEAVE_SPANS || options->result == CLEAVE_RECORDS);
}

static void partition_check(const struct sample *sample, enum route route,
                            const struct cleave_range *ranges, size_t count, size_t turn) {
  struct cleave_bytes summaries[MAX_RANGES] = {0};
  for (size_t i = 0; i < count; i++) {
    summaries[i] = summary_of(sample->text, route, &sample->options, ranges[i]);
  }
  struct cleave_error error = {0};
  struct cleave_bytes *carries = cleave_combine(summaries, count, &error);
  assert_done(&error);

  for (size_t i = 0; i < count; i++) {
    struct cleave_options options = sample->options;
    options.range = &ranges[i];
    options_choose_result(&options, turn + i);
    sample_run(sample, route, &options);
    options.carry = carries[i];
    options_choose_result(&options, turn + i + 1);
    sample_run(sample, route, &options);
  }
  free(carries);
}

START_TEST(every_cut_of_a_small_input) {
  struct sample sample = sample_make(_i, 100);
  for (size_t cut = 0; cut <= sample.text.size + 1; cut++) {
    struct cleave_range ranges[] = {{0, cut}, {cut, CLEAVE_TO_END}};
    partition_check(&sample, FROM_MEMORY, ranges, 2, cut);
  }
}
END_TEST

START_TEST(random_cuts_of_a_larger_input) {
  struct sample sample = sample_make(_i, 150000);
  struct random random = {test_seed() + (uint64_t)_i};
  for (enum route route = FROM_FILE; route <= FROM_PIPE; route++) {
    sample.options.chunk_size = route == FROM_FILE ? 5003 : 0;
    struct cleave_range ranges[MAX_RANGES];
    uint64_t offset = 0;
    for (size_t i = 0; i < MAX_RANGES; i++) {
      ranges[i] = (struct cleave_range){offset, random_below(&random, i % 2 ? 70000 : 50)};
      offset += ranges[i].size;
    }
    ranges[MAX_RANGES - 1].size = CLEAVE_TO_END;
    partition_check(&sample, route, ranges, MAX_RANGES, route);
  }
}
END_TEST

static void assert_no_combination(struct cleave_bytes first, struct cleave_bytes second,
                                  const char *words) {
  struct cleave_error error = {0};
  ck_assert_ptr_null(cleave_combine((struct cleave_bytes[]){first, second}, 2, &error));
  assert_error(&error, CLEAVE_ERROR_USAGE, words);
}

START_TEST(unfit_summaries_do_not_combine) {
  struct blob text = blob_repeat("a,\"b\"\n", 10);
  const struct cleave_options *csv = CLEAVE_OPTIONS(.format = "csv");
  const struct cleave_options *other = CLEAVE_OPTIONS(.format = "csv", .quote = {"'", 1});
  struct cleave_bytes first = summary_of(text, FROM_MEMORY, csv, (struct cleave_range){0, 20});
  struct cleave_bytes second = summary_of(text, FROM_MEMORY, csv, (struct cleave_range){20, 20});

  assert_no_combination(first, summary_of(text, FROM_MEMORY, other, (struct cleave_range){20, 20}),
                        "other options");
  assert_no_combination(first, summary_of(text, FROM_MEMORY, csv, (struct cleave_range){21, 20}),
                        "gap");
  const struct cleave_options *western = CLEAVE_OPTIONS(.format = "csv", .encoding = "latin1");
  const struct cleave_options *wide = CLEAVE_OPTIONS(.format = "csv", .encoding = "UTF-16LE");
  assert_no_combination(summary_of(text, FROM_MEMORY, western, (struct cleave_range){0, 20}),
                        summary_of(text, FROM_MEMORY, wide, (struct cleave_range){20, 20}),
                        "other options");
  assert_no_combination(second, first, "from 0");
  assert_no_combination(first, CLEAVE_LITERAL("\x08\x03"), "version 3");
  for (size_t size = 0; size < second.size; size++) {
    assert_no_combination(first, (struct cleave_bytes){second.data, size}, "damaged");
  }
}
END_TEST

START_TEST(unfit_carry_is_refused) {
  struct blob text = blob_repeat("a,\"b\"\n", 10);
  struct cleave_options options = *CLEAVE_OPTIONS(.format = "csv");
  struct cleave_bytes summary =
      summary_of(text, FROM_MEMORY, &options, (struct cleave_range){0, 20});
  struct cleave_bytes *carries = cleave_combine(&summary, 1, NULL);
  struct cleave_range range = {_i == 0 ? 21 : 20, 10};
  options.range = &range;
  options.carry = _i == 1 ? CLEAVE_LITERAL("junk") : carries[1];
  if (_i == 2) options.format = "lines";
  struct outcome outcome = job_try(text, FROM_MEMORY, &options);
  assert_error(&outcome.error, CLEAVE_ERROR_USAGE, "carry");
  free(carries);
}
END_TEST

// One with a stack, since the fields that it loses first are those that other carries leave out.
START_TEST(carry_cut_short_is_refused) {
  struct cleave_options options =
      *CLEAVE_OPTIONS(.result = CLEAVE_OUTPUT_BYTES, .machine = "json-tokens", .more = true);
  struct blob carry = job_run(blob_repeat("[{\"a\":", 3), FROM_MEMORY, &options).carry;
  ck_assert_uint_gt(carry.size, 15);
  for (size_t size = 1; size < carry.size; size++) {
    options.carry = (struct cleave_bytes){carry.data, size};
    struct outcome outcome = job_try(blob_repeat("1", 1), FROM_MEMORY, &options);
    assert_error(&outcome.error, CLEAVE_ERROR_USAGE, "the carry is damaged");
  }
}
END_TEST

void range_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, every_cut_of_a_small_input, 0, SAMPLE_KINDS);
  tcase_add_loop_test(tests, random_cuts_of_a_larger_input, 0, SAMPLE_KINDS);
  tcase_add_test(tests, unfit_summaries_do_not_combine);
  tcase_add_loop_test(tests, unfit_carry_is_refused, 0, 3);
  tcase_add_test(tests, carry_cut_short_is_refused);
}
