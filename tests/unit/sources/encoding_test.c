// --encoding: text becomes UTF-8 wherever its characters are cut, and bad text gives its place.
#include <string.h>

#include "tests/unit/sources/pack.h"

#define BYTES(literal) ((struct bytes){.data = (uint8_t *)(literal), .size = sizeof(literal) - 1})

static struct reading read_as(enum way way, struct bytes bytes, const char *encoding, size_t most) {
  struct source_options options = options_default();
  options.traits = TRAIT_TEXT;
  options.encoding = encoding;
  return read_all(way, bytes, options, most, 1);
}

START_TEST(text_becomes_utf8) {
  const struct {
    const char *encoding;
    struct bytes bytes;
    const char *text;
    uint64_t begin;
  } cases[] = {
      {"UTF-16", BYTES("\xff\xfe\n\1\n\0b\0"), "\xc4\x8a\nb", 0},
      {"UTF-16", BYTES("\xfe\xff\xd8\x3d\xde\x00"), "\xf0\x9f\x98\x80", 0},
      {"utf-16le", BYTES("\xff\xfex\0"), "x", 3},
      {"UTF-32", BYTES("\xff\xfe\0\0x\0\0\0"), "x", 0},
      {"CP1252", BYTES("\x80 caf\xe9"), "\xe2\x82\xac caf\xc3\xa9", 0},
      {"Latin-1", BYTES("caf\xe9"), "caf\xc3\xa9", 0},
      {"CP1258", BYTES("held back"), "held back", 0},
      {"ISO-2022-JP", BYTES("\x1b$B$\"\x1b(B"), "\xe3\x81\x82", 0},
      {"UTF-16", BYTES(""), "", 0},
  };
  for (size_t i = 0; i < LENGTH(cases); i++) {
    struct reading reading = read_as(_i, cases[i].bytes, cases[i].encoding, 64);
    ck_assert_uint_eq(reading.head.begin, cases[i].begin);
    ck_assert(!reading.head.file_positions && reading.head.size == SIZE_UNKNOWN);
    expect_content(reading, cases[i].text, strlen(cases[i].text));
  }
}
END_TEST

START_TEST(long_text_is_decompressed_and_then_decoded) {
  struct bytes encoded = {0};
  struct bytes text = {0};
  bytes_add(&encoded, "\xff\xfe", 2);
  for (int i = 0; i < 50000; i++) {
    bytes_add(&encoded, "\x3d\xd8\x00\xde\xac\x20\xac\x20\n\0", 10);
    bytes_add_text(&text, "\xf0\x9f\x98\x80\xe2\x82\xac\xe2\x82\xac\n");
  }
  expect_content(read_as(_i, encoded, "UTF-16", 65), text.data, text.size);
  for (enum packing packing = 0; packing < PACK_COUNT; packing++) {
    struct bytes packed = pack_stream(packing, encoded, 33333);
    expect_content(read_as(_i, packed, "UTF-16", 200001), text.data, text.size);
    packed.size--;
    expect_failure(read_as(_i, packed, "UTF-16", 200001), FAILURE_INPUT, "stream is cut off");
    bytes_free(&packed);
  }
  bytes_free(&encoded);
  bytes_free(&text);
}
END_TEST

START_TEST(bad_text_gives_its_position) {
  struct reading reading = read_as(_i, BYTES("a\0\n\0b\0\x00\xdc"), "UTF-16LE", 64);
  ck_assert_uint_eq(reading.content.size, 2);
  expect_failure(reading, FAILURE_INPUT,
                 "not valid UTF-16LE at line 2 (byte 6): expected a character, found 0x00 0xdc;");
  expect_failure(read_as(_i, BYTES("a\0b"), "UTF-16LE", 64), FAILURE_INPUT,
                 "at line 1 (byte 2): expected a character, found 0x62 and the end");
  expect_failure(read_as(_i, BYTES("\n\r\n\r\rcaf\xe9\nmore"), "UTF-8", 64), FAILURE_INPUT,
                 "at line 5 (byte 8): expected a character, found 0xe9 0x0a;");
}
END_TEST

START_TEST(a_mark_selects_the_encoding) {
  const struct bytes marked[] = {BYTES("\xff\xfe\xe9\0\n\0"), BYTES("\xfe\xff\0\xe9\0\n"),
                                 BYTES("\xff\xfe\0\0\xe9\0\0\0\n\0\0\0"),
                                 BYTES("\0\0\xfe\xff\0\0\0\xe9\0\0\0\n")};
  for (size_t i = 0; i < LENGTH(marked); i++) {
    struct reading reading = read_as(_i, marked[i], NULL, 64);
    ck_assert_str_eq(reading.head.encoding, i < 2 ? "UTF-16" : "UTF-32");
    ck_assert(!reading.head.file_positions && !reading.head.seekable);
    expect_content(reading, "\xc3\xa9\n", 3);
    for (enum packing packing = 0; packing < PACK_COUNT; packing++) {
      struct bytes packed = pack_stream(packing, marked[i], 1);
      expect_content(read_as(_i, packed, NULL, 64), "\xc3\xa9\n", 3);
      bytes_free(&packed);
    }
  }
}
END_TEST

START_TEST(a_mark_counts_in_text_whose_positions_are_not_given) {
  struct bytes marked = BYTES("\xff\xfex\0\n\0");
  struct source_options options = options_default();
  options.traits = TRAIT_DELIMITER;
  expect_content(read_all(_i, marked, options, 64, 0), marked.data, marked.size);
  options.default_delimiter = true;
  expect_content(read_all(_i, marked, options, 64, 0), "x\n", 2);
  options.gives_positions = true;
  expect_failure(read_all(_i, marked, options, 64, 0), FAILURE_INPUT, "add --encoding UTF-16");
  options.is_piece = true;
  expect_failure(read_all(_i, marked, options, 64, 0), FAILURE_INPUT, "cannot be decoded");
  options.detect_compression = false;
  expect_content(read_all(_i, marked, options, 64, 0), marked.data, marked.size);
}
END_TEST

START_TEST(a_bad_name_is_bad_usage) {
  static const char *const names[] = {"no-such", "", "UTF-8//IGNORE", "a\nb"};
  expect_failure(read_as(WAY_FILE, BYTES("a"), names[_i], 64), FAILURE_USAGE, "--encoding");
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("encoding");
  tcase_add_loop_test(tests, text_becomes_utf8, 0, WAY_COUNT);
  tcase_add_loop_test(tests, long_text_is_decompressed_and_then_decoded, 0, WAY_COUNT);
  tcase_add_loop_test(tests, bad_text_gives_its_position, 0, WAY_COUNT);
  tcase_add_loop_test(tests, a_mark_selects_the_encoding, 0, WAY_COUNT);
  tcase_add_loop_test(tests, a_mark_counts_in_text_whose_positions_are_not_given, 0, WAY_COUNT);
  tcase_add_loop_test(tests, a_bad_name_is_bad_usage, 0, 4);
  Suite *suite = suite_create("encoded sources");
  suite_add_tcase(suite, tests);
  return suite;
}
