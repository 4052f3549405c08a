// Compressed and encoded input gives the plain input's records, and a damaged stream an error.
#include "tests/socket/pack.h"
#include "tests/socket/sample.h"

static const char *const PACKING_NAMES[] = {"gzip", "bgzf", "zstd", "xz", "bzip2"};

START_TEST(compressed_input_gives_the_plain_records) {
  struct sample sample = sample_make(SAMPLE_CSV, 1000000);
  struct blob packed = blob_pack(sample.text, _i, &(struct blob){0});
  struct cleave_options options = sample.options;
  struct cleave_range range = {400001, 300000};
  for (enum route route = FROM_FILE; route <= FROM_HOST_BUFFER; route++) {
    options.result = route % 2 ? CLEAVE_RECORDS : CLEAVE_OFFSETS;
    options.range = route >= FROM_MEMORY ? &range : NULL;
    struct outcome outcome = job_run(packed, route, &options);
    sample_check(&sample, &options, &outcome);
    ck_assert_str_eq(outcome.compression.data, PACKING_NAMES[_i]);
    ck_assert(!outcome.report.file_positions);
  }
}
END_TEST

START_TEST(decompression_can_be_turned_off) {
  struct blob packed = blob_pack(blob_repeat("a\n", 100), _i, &(struct blob){0});
  struct outcome outcome =
      job_run(packed, FROM_FILE,
              CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .compression = CLEAVE_COMPRESSION_NONE));
  blob_assert_equal(outcome.data, packed, "records");
  ck_assert(outcome.report.file_positions);
}
END_TEST

START_TEST(cut_off_stream_is_an_error) {
  struct blob packed = blob_pack(sample_make(SAMPLE_LOG, 200000).text, _i, &(struct blob){0});
  packed.size -= 28;  // for BGZF, just its end block
  for (enum route route = FROM_FILE; route <= FROM_PIPE; route++) {
    struct outcome outcome = job_try(packed, route, CLEAVE_OPTIONS(.result = CLEAVE_COUNT));
    assert_error(&outcome.error, CLEAVE_ERROR_INPUT, _i == BGZF ? "BGZF" : PACKING_NAMES[_i]);
  }
}
END_TEST

START_TEST(virtual_range_is_the_input) {
  struct blob plain = sample_make(SAMPLE_NEWLINE, 200000).text, members = {0};
  struct blob packed = blob_pack(plain, BGZF, &members);
  struct cleave_virtual_range range = {(uint64_t)blob_value(members, 1) << 16 | 5,
                                       (uint64_t)blob_value(members, 4) << 16 | 77};
  size_t begin = MEMBER_SIZE + 5, end = 4 * MEMBER_SIZE + 77;
  if (_i) {
    range.end = CLEAVE_TO_END;
    end = plain.size;
  }
  struct outcome outcome =
      job_run(packed, FROM_FILE, CLEAVE_OPTIONS(.result = CLEAVE_RECORDS, .virtual_range = &range));
  blob_assert_equal(outcome.data, blob_of(plain.data + begin, end - begin), "records");
}
END_TEST

START_TEST(encoded_input_gives_the_utf8_records) {
  struct sample sample = sample_make(SAMPLE_JSONL, 100000);
  struct blob wide = blob_of_text("");
  for (size_t i = 0; i < sample.text.size; i++)
    blob_add(&wide, (char[]){sample.text.data[i], 0}, 2);
  struct cleave_options options = sample.options;
  options.encoding = "UTF-16LE";
  struct outcome outcome = job_run(wide, FROM_PIPE, &options);
  sample_check(&sample, &options, &outcome);
  ck_assert(!outcome.report.file_positions);
}
END_TEST

void compressed_add_tests(TCase *tests) {
  tcase_add_loop_test(tests, compressed_input_gives_the_plain_records, 0, PACKINGS);
  tcase_add_loop_test(tests, decompression_can_be_turned_off, 0, PACKINGS);
  tcase_add_loop_test(tests, cut_off_stream_is_an_error, 0, PACKINGS);
  tcase_add_loop_test(tests, virtual_range_is_the_input, 0, 2);
  tcase_add_test(tests, encoded_input_gives_the_utf8_records);
}
