// A source asks for what it needs, before it allocates it, and gives it back.
//
// That a refusal loses nothing is shown by every other test: read_all refuses each request once.
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/sources/pack.h"

enum { KIB = 1024, MIB = 1024 * KIB, UNCOUNTED = 32 * KIB };

// A sanitizer has a heap of its own, and this is then 0.
static size_t heap_size(void) {
  struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// One byte in a zstd frame with this window, which states its content's size or does not.
static struct bytes frame_with_window(int log, bool states_size) {
  struct bytes frame = {0};
  bytes_add(&frame, "\x28\xb5\x2f\xfd", 4);
  bytes_add(&frame, (uint8_t[]){states_size ? 0x80 : 0, (log - 10) << 3}, 2);
  if (states_size) bytes_add(&frame, "\1\0\0\0", 4);
  bytes_add(&frame, "\x09\0\0x", 4);
  return frame;
}

START_TEST(all_that_is_held_is_reserved) {
  struct bytes plain = bytes_random((size_t)2 * MIB, 0);
  struct bytes packed = pack_stream(_i % PACK_COUNT, plain, MIB);
  struct source_options options = options_default();
  options.encoding = _i < PACK_COUNT ? NULL : "UTF-8";
  size_t before = heap_size();
  struct input input;
  input_open(&input, WAY_FILE, packed, options);
  input_read_to(&input, plain.size * 3 / 4, 50000);
  ck_assert_uint_le(heap_size(), before + input.reserved + UNCOUNTED);
  ck_assert_uint_le(input.requests, 8);
  input_close(&input);
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

START_TEST(a_frame_takes_its_window_or_its_content) {
  struct bytes frame = frame_with_window(27, _i);
  struct input input;
  input_open(&input, WAY_MEMORY, frame, options_default());
  input_read_to(&input, 1, 1);
  uint64_t needed = _i ? 0 : 128 * MIB;
  ck_assert(input.most_reserved > needed && input.most_reserved < needed + MIB);
  ck_assert_uint_le(input.reserved, (uint64_t)384 * KIB);  // the input has ended
  input_close(&input);
  bytes_free(&frame);
}
END_TEST

static bool reserve_little(void *context, uint64_t size) {
  *(uint64_t *)context = size;
  return size < MIB;
}

START_TEST(the_largest_window_is_asked_for_and_awaited) {
  struct bytes frame = frame_with_window(31, false);
  uint64_t asked = 0;
  struct source_options options = options_default();
  options.max_zstd_window = 1ULL << 31;
  options.reserve = reserve_little;
  options.context = &asked;
  options.traits = TRAIT_TEXT;
  struct failure failure;
  struct source_memory memory = {.data = frame.data, .size = frame.size};
  struct source *source = source_open_memory(memory, &options, &failure);
  const struct head *head;
  for (int i = 0; i < 3; i++) {
    asked = 0;
    ck_assert_int_eq(source_read_head(source, &head, &failure), PROGRESS_BLOCKED);
    ck_assert_uint_gt(asked, options.max_zstd_window);
  }
  source_close(source);
  ck_assert_uint_eq(asked, 0);
  expect_content(read_all(WAY_FILE, frame, options, 64, 0), "x", 1);
  bytes_free(&frame);
}
END_TEST

START_TEST(windows_and_dictionaries_have_a_limit) {
  struct bytes plain = bytes_random((size_t)256 * KIB, 0);
  struct bytes packed = pack_stream(_i, plain, SIZE_MAX);
  struct source_options options = options_default();
  options.max_zstd_window = plain.size;
  expect_content(read_all(WAY_FILE, packed, options, MIB, 0), plain.data, plain.size);
  options.max_zstd_window--;
  expect_failure(read_all(WAY_FILE, packed, options, MIB, 0), FAILURE_LIMIT, "--max-zstd-window");
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

START_TEST(a_long_header_is_reserved_and_only_its_copy_stays) {
  enum { HEADER = 4 * MIB };
  struct bytes csv = {.data = malloc(HEADER), .size = HEADER, .capacity = HEADER};
  memset(csv.data, 'h', HEADER);
  for (int i = 0; i < 100; i++) bytes_add_text(&csv, ",b\n1");
  struct source_options options = options_default();
  options.traits = TRAIT_TEXT | TRAIT_CSV;
  options.header = true;
  options.fields = 2;
  options.dialect.separator = token_of_byte(',');
  struct input input;
  input_open(&input, _i, csv, options);
  input.is_stingy = true;
  input_read_to(&input, HEADER + 100, 64);
  ck_assert_uint_gt(input.most_reserved, (uint64_t)2 * HEADER);
  ck_assert(input.reserved > HEADER && input.reserved < HEADER + MIB);
  input_close(&input);
  bytes_free(&csv);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("reserve");
  tcase_add_loop_test(tests, all_that_is_held_is_reserved, 0, 2 * PACK_COUNT);
  tcase_add_loop_test(tests, a_frame_takes_its_window_or_its_content, 0, 2);
  tcase_add_test(tests, the_largest_window_is_asked_for_and_awaited);
  tcase_add_loop_test(tests, windows_and_dictionaries_have_a_limit, PACK_ZSTD, PACK_XZ + 1);
  tcase_add_loop_test(tests, a_long_header_is_reserved_and_only_its_copy_stays, 0, WAY_DRIP);
  Suite *suite = suite_create("a source's memory");
  suite_add_tcase(suite, tests);
  return suite;
}
