// What all compressed formats share: whole files, damage at any place, and huge ratios.
#include <stdlib.h>
#include <string.h>

#include "tests/unit/sources/pack.h"

START_TEST(any_members_and_chunks_give_the_same_bytes) {
  static const struct {
    size_t size, member_size;
  } streams[] = {{0, 1}, {1, 1}, {300, 1}, {65536, 65536}, {300000, 997}, {1000003, SIZE_MAX}};
  static const size_t mosts[] = {64, 65536, 131073, 1 << 22};
  enum packing packing = _i % PACK_COUNT;
  bool is_slow =
      packing == PACK_XZ || packing == PACK_BZIP2;  // these read the largest just one way
  for (size_t i = 0; i < LENGTH(streams) - (is_slow && _i / PACK_COUNT != WAY_FILE); i++) {
    struct bytes plain = bytes_random(streams[i].size, i);
    struct bytes packed = pack_stream(packing, plain, streams[i].member_size);
    for (size_t j = 0; j < LENGTH(mosts); j++) {
      struct reading reading =
          read_all(_i / PACK_COUNT, packed, options_default(), mosts[j], (i + j) % 2 * MARGIN);
      ck_assert_str_eq(reading.head.compression, packing_names[packing]);
      ck_assert(!reading.head.file_positions && !reading.head.seekable && !reading.head.in_place);
      ck_assert_uint_eq(reading.head.size, SIZE_UNKNOWN);
      expect_content(reading, plain.data, plain.size);
    }
    bytes_free(&packed);
    bytes_free(&plain);
  }
}
END_TEST

START_TEST(detection_can_be_turned_off) {
  struct bytes plain = bytes_random(100, 0);
  struct bytes packed = pack_stream(_i, plain, SIZE_MAX);
  struct source_options options = options_default();
  options.detect_compression = false;
  expect_content(read_all(WAY_FILE, packed, options, 64, 0), packed.data, packed.size);
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

START_TEST(a_cut_at_any_byte_is_an_error) {
  struct bytes plain = bytes_random(400, 0);
  struct bytes packed = pack_stream(_i, plain, _i == PACK_BGZF ? 150 : SIZE_MAX);
  struct bytes cut = packed;
  for (cut.size = packing_signature_sizes[_i]; cut.size < packed.size; cut.size++) {
    struct reading reading = read_all(cut.size % WAY_COUNT, cut, options_default(), 64, 0);
    ck_assert(reading.content.size == 0 ||
              memcmp(reading.content.data, plain.data, reading.content.size) == 0);
    expect_failure(reading, FAILURE_INPUT, "cut off");
  }
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

START_TEST(trailing_junk_is_an_error_after_all_the_bytes) {
  struct bytes plain = bytes_random(400, 0);
  struct bytes packed = pack_stream(_i, plain, SIZE_MAX);
  for (size_t i = 0; i < 30; i++) {
    bytes_add(&packed, "\n", 1);
    struct reading reading = read_all(i % WAY_COUNT, packed, options_default(), 64, 0);
    ck_assert_uint_eq(reading.content.size, plain.size);
    expect_failure(reading, FAILURE_INPUT, "trailing junk");
  }
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

// A flipped bit is an error unless it lies in a field with no meaning, such as a time stamp. The
// bytes in front of the error, and its words, depend on neither the source nor the chunk size.
static void expect_damage_found(struct bytes packed, struct bytes plain, size_t at) {
  packed.data[at] ^= 1 << at % 8;
  struct reading small = read_all(WAY_MEMORY, packed, options_default(), 1000, 3);
  struct reading large = read_all(at % WAY_DRIP, packed, options_default(), 300000, 3);
  packed.data[at] ^= 1 << at % 8;
  ck_assert_msg(small.content.size == large.content.size, "damage at %zu: %zu or %zu bytes", at,
                small.content.size, large.content.size);
  ck_assert_str_eq(small.failure.message, large.failure.message);
  ck_assert_int_eq(small.failure.kind, large.failure.kind);
  reading_free(&small);
  if (large.failure.kind == FAILURE_NONE) {
    expect_content(large, plain.data, plain.size);
  } else {
    expect_failure(large, large.failure.kind, "compressed byte");
  }
}

START_TEST(damage_is_never_silent) {
  enum packing packing = _i % PACK_COUNT;
  bool tiny = _i < PACK_COUNT;
  struct bytes plain = bytes_random(tiny ? 300 : 600000, 0);
  struct bytes packed = pack_stream(packing, plain, tiny ? 150 : 400000);
  size_t stride = packing == PACK_XZ || packing == PACK_BZIP2 ? 39989 : 7919;
  for (size_t at = packing_signature_sizes[packing]; at < packed.size; at += tiny ? 1 : stride) {
    expect_damage_found(packed, plain, at);
  }
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

START_TEST(empty_members_take_bounded_steps) {
  struct bytes empty = {0};
  struct bytes packed = {0};
  pack_one(&empty, _i, (const uint8_t *)"", 0);
  for (int i = 0; i < 9000; i++) bytes_add(&packed, empty.data, empty.size);
  struct input input;
  input_open(&input, WAY_MEMORY, packed, options_default());
  const struct head *head;
  struct failure failure;
  ck_assert_int_eq(source_read_head(input.source, &head, &failure), PROGRESS_DONE);
  struct claim piece = piece_for(1 << 19);
  ck_assert_int_eq(source_claim(input.source, 1 << 19, 0, &piece, &failure), PROGRESS_AGAIN);
  free(piece.memory);
  input_close(&input);
  expect_content(read_all(WAY_MEMORY, packed, options_default(), 1 << 19, 0), "", 0);
  bytes_free(&packed);
  bytes_free(&empty);
}
END_TEST

START_TEST(a_huge_ratio_takes_flat_memory) {
  enum { MEMBER = 8 << 20, MEMBERS = 8, MOST = 1 << 20 };
  struct bytes zeros = {.data = calloc(1, MEMBER), .size = MEMBER};
  struct bytes member = pack_stream(_i, zeros, SIZE_MAX);
  struct bytes packed = {0};
  for (int i = 0; i < MEMBERS; i++) bytes_add(&packed, member.data, member.size);
  struct input input;
  input_open(&input, WAY_FILE, packed, options_default());
  const struct head *head;
  struct failure failure;
  ck_assert_int_eq(source_read_head(input.source, &head, &failure), PROGRESS_DONE);

  struct claim piece = piece_for(MOST);
  while (!piece.chunk.ends || piece.chunk.after > 0) {
    ck_assert_int_eq(source_claim(input.source, MOST, 0, &piece, &failure), PROGRESS_DONE);
    ck_assert(source_fill(input.source, &piece, &failure));
    ck_assert_int_eq(memcmp(piece.chunk.data, zeros.data, piece.chunk.size), 0);
    ck_assert_uint_lt(input.reserved, 4 << 20);
  }
  ck_assert_uint_eq(piece.chunk.position + piece.chunk.size, (uint64_t)MEMBER * MEMBERS);
  free(piece.memory);
  input_close(&input);
  bytes_free(&packed);
  bytes_free(&member);
  bytes_free(&zeros);
}
END_TEST

START_TEST(zstd_skips_skippable_frames) {
  struct bytes packed = {0};
  bytes_add(&packed, "\x50\x2a\x4d\x18\3\0\0\0abc", 11);
  pack_one(&packed, PACK_ZSTD, (const uint8_t *)"one\n", 4);
  bytes_add(&packed, "\x5f\x2a\x4d\x18\0\0\0\0", 8);
  pack_one(&packed, PACK_ZSTD, (const uint8_t *)"two\n", 4);
  bytes_add(&packed, "\x5e\x2a\x4d\x18\2\0\0\0ab", 10);
  expect_content(read_all(_i, packed, options_default(), 64, 0), "one\ntwo\n", 8);
  packed.size--;
  expect_failure(read_all(_i, packed, options_default(), 64, 0), FAILURE_INPUT, "cut off");
  bytes_free(&packed);
}
END_TEST

START_TEST(zeros_are_padding_where_the_format_allows) {
  struct bytes plain = bytes_random(400, 0);
  for (size_t zeros = 1; zeros < 100000; zeros += zeros < 20 ? 1 : 33332) {
    struct bytes packed = pack_stream(_i, plain, SIZE_MAX);
    for (size_t i = 0; i < zeros; i++) bytes_add(&packed, "", 1);
    bool is_xz_padding = _i == PACK_XZ && zeros % 4 == 0;
    struct reading reading = read_all(zeros % WAY_COUNT, packed, options_default(), 64, 0);
    if (_i == PACK_GZIP || _i == PACK_BGZF || is_xz_padding) {
      expect_content(reading, plain.data, plain.size);
    } else {
      expect_failure(reading, FAILURE_INPUT, "trailing junk");
    }
    pack_one(&packed, _i, plain.data, 0);
    reading = read_all(zeros % WAY_COUNT, packed, options_default(), 64, 0);
    if (is_xz_padding) {
      expect_content(reading, plain.data, plain.size);
    } else {
      expect_failure(reading, FAILURE_INPUT, "trailing junk");
    }
    bytes_free(&packed);
  }
  bytes_free(&plain);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("compression");
  tcase_add_loop_test(tests, any_members_and_chunks_give_the_same_bytes, 0, PACK_COUNT * WAY_COUNT);
  tcase_add_loop_test(tests, detection_can_be_turned_off, 0, PACK_COUNT);
  tcase_add_loop_test(tests, a_cut_at_any_byte_is_an_error, 0, PACK_COUNT);
  tcase_add_loop_test(tests, trailing_junk_is_an_error_after_all_the_bytes, 0, PACK_COUNT);
  tcase_add_loop_test(tests, damage_is_never_silent, 0, 2 * PACK_COUNT);
  tcase_add_loop_test(tests, empty_members_take_bounded_steps, 0, PACK_COUNT);
  tcase_add_loop_test(tests, a_huge_ratio_takes_flat_memory, 0, PACK_COUNT);
  tcase_add_loop_test(tests, zstd_skips_skippable_frames, 0, WAY_COUNT);
  tcase_add_loop_test(tests, zeros_are_padding_where_the_format_allows, 0, PACK_COUNT);
  Suite *suite = suite_create("compressed sources");
  suite_add_tcase(suite, tests);
  return suite;
}
