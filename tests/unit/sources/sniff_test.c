// Archives and other packed input are refused by name, and text that looks a little like them is
// not.
#include <stdlib.h>
#include <string.h>

#include "tests/unit/sources/pack.h"

#define BYTES(literal) ((struct bytes){.data = (uint8_t *)(literal), .size = sizeof(literal) - 1})

static struct source_options options_delimited(void) {
  struct source_options options = options_default();
  options.traits = TRAIT_EMPTY | TRAIT_DELIMITER;
  return options;
}

static struct bytes tar_of(const char *name) {
  struct bytes tar = {.data = calloc(1, 1024), .size = 1024};
  memcpy(tar.data, name, strlen(name) + 1);
  memcpy(tar.data + 100, "0000644", 8);
  memcpy(tar.data + 257, "ustar", 6);
  return tar;
}

static void expect_refused(enum way way, struct bytes bytes, const char *name) {
  struct source_options options = options_delimited();
  expect_failure(read_all(way, bytes, options, 64, 0), FAILURE_INPUT, name);
  for (enum packing packing = 0; packing < PACK_COUNT; packing++) {
    struct bytes packed = pack_stream(packing, bytes, 100);
    expect_failure(read_all(way, packed, options, 64, 0), FAILURE_INPUT, name);
    // A machine file sees every byte.
    expect_content(read_all(way, packed, options_default(), 64, 0), bytes.data, bytes.size);
    bytes_free(&packed);
  }
  options.detect_compression = false;
  expect_content(read_all(way, bytes, options, 64, 0), bytes.data, bytes.size);
}

START_TEST(archives_are_refused_by_name) {
  char long_name[101] = {0};
  memset(long_name, 'n', 100);
  const char *const names[] = {"a.csv", "./", "donn\303\251es 1.txt", "PAR1", long_name};
  for (size_t i = 0; i < LENGTH(names); i++) {
    struct bytes tar = tar_of(names[i]);
    expect_refused(_i, tar, "a tar archive");
    bytes_free(&tar);
  }
  expect_refused(_i, BYTES("PK\3\4\x14\n"), "a zip archive");
  expect_refused(_i, BYTES("PK\5\6\0\0"), "a zip archive");
  expect_refused(_i, BYTES("\x04\x22\x4d\x18\x64"), "lz4");
  expect_refused(_i, BYTES("PAR1\x15\x04\x15"), "Parquet");
}
END_TEST

START_TEST(input_that_is_packed_twice_is_refused) {
  for (size_t i = 0; i < (size_t)PACK_COUNT * PACK_COUNT; i++) {
    struct bytes once = pack_stream(i % PACK_COUNT, BYTES("a\nb\n"), SIZE_MAX);
    struct bytes twice = pack_stream(i / PACK_COUNT, once, 7);
    struct reading reading = read_all(_i, twice, options_delimited(), 64, 0);
    ck_assert_ptr_nonnull(strstr(reading.failure.message, packing_names[i % PACK_COUNT]));
    expect_failure(reading, FAILURE_INPUT, "packed twice");
    bytes_free(&twice);
    bytes_free(&once);
  }
}
END_TEST

START_TEST(text_that_begins_like_a_signature_is_read) {
  char digits[300];
  memset(digits, '1', sizeof digits);
  memcpy(digits + 257, "ustar", 6);
  const struct bytes texts[] = {
      BYTES("\x1f"),
      BYTES("\x1f\x8a"),
      BYTES("(\xb5/"),
      BYTES("P*M"),
      BYTES("P*M\n"),
      BYTES("PK"),
      BYTES("BZh9 is text"),
      BYTES("PAR1"),
      BYTES("PAR1,PAR2\n1,2\nPAR1"),
      {.data = (uint8_t *)digits, .size = sizeof digits},
  };
  struct source_options options = options_delimited();
  for (size_t i = 0; i < LENGTH(texts); i++) {
    options.is_piece = i % 2;
    expect_content(read_all(_i, texts[i], options, 64, 0), texts[i].data, texts[i].size);
    struct bytes packed = pack_stream(PACK_GZIP, texts[i], SIZE_MAX);
    expect_content(read_all(_i, packed, options, 64, 0), texts[i].data, texts[i].size);
    bytes_free(&packed);
  }
}
END_TEST

START_TEST(a_slow_pipe_gives_its_first_record_at_once) {
  const struct bytes firsts[] = {BYTES("a\n"), BYTES("P\r"), BYTES("{\"a\":1}"), BYTES("a\0b")};
  for (size_t i = 0; i < LENGTH(firsts); i++) {
    struct bytes bytes = _i ? pack_stream(PACK_GZIP, firsts[i], SIZE_MAX) : firsts[i];
    struct input input;
    input_open(&input, WAY_FEED, bytes, options_delimited());
    input_feed(&input, bytes.size);
    const struct head *head;
    struct failure failure;
    struct claim piece = piece_for(64);
    ck_assert_int_eq(source_read_head(input.source, &head, &failure), PROGRESS_DONE);
    ck_assert_int_eq(source_claim(input.source, 64, 0, &piece, &failure), PROGRESS_DONE);
    ck_assert_uint_eq(piece.chunk.size, firsts[i].size);
    free(piece.memory);
    input_close(&input);
    if (_i) bytes_free(&bytes);
  }
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("sniff");
  tcase_add_loop_test(tests, archives_are_refused_by_name, 0, WAY_COUNT);
  tcase_add_loop_test(tests, input_that_is_packed_twice_is_refused, 0, WAY_COUNT);
  tcase_add_loop_test(tests, text_that_begins_like_a_signature_is_read, 0, WAY_COUNT);
  tcase_add_loop_test(tests, a_slow_pipe_gives_its_first_record_at_once, 0, 2);
  Suite *suite = suite_create("packed content");
  suite_add_tcase(suite, tests);
  return suite;
}
