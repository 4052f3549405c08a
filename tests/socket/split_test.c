// Every result of a split, in every format, from every kind of input.
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/socket/sample.h"

static void sample_run_shapes(const struct sample *sample, enum route route, uint64_t chunk_size) {
  static const struct cleave_options SHAPES[] = {
      {.result = CLEAVE_OFFSETS},
      {.result = CLEAVE_COUNT},
      {.result = CLEAVE_SPANS},
      {.result = CLEAVE_SPANS, .strip = true, .offset_width = 32},
      {.result = CLEAVE_RECORDS, .offset_width = 32},
      {.result = CLEAVE_RECORDS, .strip = true},
      {.result = CLEAVE_PARTS, .part_size = 100},
  };
  for (size_t i = 0; i < sizeof SHAPES / sizeof *SHAPES; i++) {
    struct cleave_options options = sample->options;
    options.result = SHAPES[i].result;
    options.strip = SHAPES[i].strip;
    options.offset_width = SHAPES[i].offset_width;
    options.part_size = SHAPES[i].part_size;
    options.chunk_size = chunk_size;
    sample_run(sample, route, &options);
  }
}

START_TEST(shapes_from_each_input) {
  struct sample sample = sample_make(_i, 200000);
  sample_run_shapes(&sample, FROM_FILE, 0);
  sample_run_shapes(&sample, FROM_PIPE, 0);
  sample_run_shapes(&sample, FROM_MEMORY, 30011);
  sample_run_shapes(&sample, FROM_HOST_BUFFER, 8191);
  if (test_engine == CLEAVE_ENGINE_CUDA) sample_run_shapes(&sample, FROM_GPU_BUFFER, 0);
}
END_TEST

START_TEST(shapes_in_tiny_chunks) {
  struct sample sample = sample_make(_i, 9000);
  sample_run_shapes(&sample, FROM_FILE, 64);
  sample_run_shapes(&sample, FROM_PIPE, 97);
}
END_TEST

START_TEST(input_larger_than_feed_and_ring) {
  struct sample sample = sample_make(SAMPLE_CSV, 24 << 20);
  struct cleave_options options = sample.options;
  options.result = CLEAVE_RECORDS;
  sample_run(&sample, (enum route)_i, &options);
}
END_TEST

START_TEST(parts_by_number) {
  struct sample sample = sample_make(_i, 20000);
  struct cleave_options options = sample.options;
  options.result = CLEAVE_PARTS;
  for (options.parts = 1; options.parts < 100000; options.parts *= 7) {
    sample_run(&sample, FROM_FILE, &options);
  }
}
END_TEST

START_TEST(parts_by_number_need_a_size) {
  struct outcome outcome =
      job_try(blob_of_text("a\n"), FROM_PIPE, CLEAVE_OPTIONS(.result = CLEAVE_PARTS, .parts = 2));
  assert_error(&outcome.error, CLEAVE_ERROR_USAGE, "--parts");
}
END_TEST

START_TEST(record_spans_many_batches) {
  struct blob input = blob_repeat("0123456789", 1000000);
  blob_add_text(&input, "\nend");
  struct outcome outcome = job_run(input, FROM_FILE, CLEAVE_OPTIONS(.result = CLEAVE_RECORDS));
  blob_assert_equal(outcome.data, input, "records");
  blob_assert_equal(outcome.values, blob_of((int64_t[]){10000001, 10000004}, 16), "ends");
}
END_TEST

START_TEST(one_call_fetches_offsets) {
  struct sample sample = sample_make(SAMPLE_CSV, 3000000);
  struct cleave_options options = sample.options;
  options.engine = test_engine;
  options.offset_width = _i ? 32 : 64;
  struct cleave_error error = {0};
  size_t count;
  int64_t *offsets = cleave_offsets(test_client, CLEAVE_MEMORY(sample.text.data, sample.text.size),
                                    &options, &count, &error);
  assert_done(&error);
  blob_add_value(&sample.starts, (int64_t)sample.text.size);
  blob_assert_equal(blob_of(offsets, count * sizeof *offsets), sample.starts, "offsets");
  free(offsets);
}
END_TEST

START_TEST(file_is_read_from_its_offset_to_its_length_at_submission) {
  size_t lines = _i ? 100000 : 10;
  int fd = file_holding(blob_repeat("ab\n", lines));
  lseek(fd, 4, SEEK_SET);
  struct cleave_job *job = job_start(test_client, CLEAVE_FD(fd), CLEAVE_OPTIONS());
  ck_assert_int_eq(pwrite(fd, "more\n", 5, (off_t)lines * 3), 5);

  struct outcome outcome = outcome_of(job, CLEAVE_OFFSETS);
  assert_done(&outcome.error);
  ck_assert_uint_eq(outcome.report.count, lines - 1);
  ck_assert_int_eq(blob_value(outcome.values, 1), 2);
  ck_assert_int_eq(blob_value(outcome.values, lines - 1), lines * 3 - 4);
  ck_assert_int_eq(lseek(fd, 0, SEEK_CUR), 4);
  close(fd);
}
END_TEST

START_TEST(file_that_misstates_its_size_is_read_whole) {
  const char *path = _i ? "/sys/devices/system/cpu/online" : "/proc/filesystems";
  int fd = open(path, O_RDONLY);
  if (fd < 0) SKIP("no /proc or /sys");
  struct cleave_job *job =
      job_start(test_client, CLEAVE_FD(fd), CLEAVE_OPTIONS(.result = CLEAVE_RECORDS));
  struct outcome outcome = outcome_of(job, CLEAVE_RECORDS);
  assert_done(&outcome.error);
  ck_assert_uint_gt(outcome.data.size, 0);
  blob_assert_equal(outcome.data, blob_of_file(path), path);
  close(fd);
}
END_TEST

START_TEST(head_is_reported_with_every_range) {
  struct blob input = blob_of_text("name;size\r\na;1\r\nb;2\r\n");
  struct cleave_range range = {(uint64_t)_i * 12, 12};
  struct outcome outcome =
      job_run(input, FROM_MEMORY, CLEAVE_OPTIONS(.format = "csv", .header = true, .range = &range));
  ck_assert_str_eq(outcome.header.data, "name;size\r\n");
  ck_assert_int_eq(outcome.report.separator, ';');
  ck_assert_uint_eq(outcome.report.fields, 2);
  ck_assert_int_eq(outcome.report.input_size, input.size);
  ck_assert(outcome.report.file_positions);
  ck_assert_str_eq(outcome.warning.data, "");
}
END_TEST

START_TEST(tie_of_separators_warns) {
  struct outcome outcome =
      job_run(blob_of_text("a,b;c\nd,e;f\n"), FROM_MEMORY, CLEAVE_OPTIONS(.format = "csv"));
  ck_assert_int_eq(outcome.report.separator, ',');
  ck_assert_ptr_nonnull(strstr(outcome.warning.data, "--separator"));
}
END_TEST

START_TEST(open_quote_gives_its_record_after_the_earlier_ones) {
  struct blob input = blob_repeat("a,b\n", 5000);
  blob_add_text(&input, "c,\"");
  blob_add_text(&input, blob_repeat("d\n", 5000).data);
  struct outcome outcome =
      job_try(input, FROM_FILE,
              CLEAVE_OPTIONS(.format = "csv", .result = CLEAVE_SPANS, .chunk_size = _i ? 1000 : 0));
  assert_error(&outcome.error, CLEAVE_ERROR_INPUT, "20000");
  ck_assert_int_eq(outcome.error.position, 20000);
  ck_assert_uint_eq(blob_value_count(outcome.values), 10000);
}
END_TEST

void split_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, shapes_from_each_input, 0, SAMPLE_KINDS);
  tcase_add_loop_test(tests, shapes_in_tiny_chunks, 0, SAMPLE_KINDS);
  tcase_add_loop_test(tests, input_larger_than_feed_and_ring, FROM_FILE, FROM_MEMORY + 1);
  tcase_add_loop_test(tests, parts_by_number, 0, SAMPLE_KINDS);
  tcase_add_test(tests, parts_by_number_need_a_size);
  tcase_add_test(tests, record_spans_many_batches);
  tcase_add_loop_test(tests, one_call_fetches_offsets, 0, 2);
  tcase_add_loop_test(tests, file_is_read_from_its_offset_to_its_length_at_submission, 0, 2);
  tcase_add_loop_test(tests, file_that_misstates_its_size_is_read_whole, 0, 2);
  tcase_add_loop_test(tests, head_is_reported_with_every_range, 0, 3);
  tcase_add_test(tests, tie_of_separators_warns);
  tcase_add_loop_test(tests, open_quote_gives_its_record_after_the_earlier_ones, 0, 2);
}
