// The inflater gives zlib's output and verdict, whatever the stream and wherever it is cut.
#include "daemon/base/basics.h"
#include "tests/support/test.h"
#include "tests/unit/deflate/compare.h"
#include "tests/unit/deflate/recipes.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

static struct writer writer;

static void start(unsigned variant) {
  writer_start(&writer, test_seed() << 32 | variant);
}

static size_t below(size_t bound) {
  return random_below(&writer.random, bound);
}

static size_t random_cut(void) {
  return below(2) ? 0 : 1 + below((size_t)1 << below(17));
}

static struct cuts random_cuts(void) {
  struct cuts cuts = {.is_portable = below(2)};
  cuts.in = random_cut();
  cuts.out = random_cut();
  return cuts;
}

// Check notes every assertion in a file, so these speak only if they fail.
static void expect(enum inflate_status expected, size_t size, struct cuts cuts) {
  enum inflate_status status = inflate_compare(writer.packed, size, cuts);
  if (status != expected) ck_abort_msg("status %d, and not %d", status, expected);
}

START_TEST(what_zlib_writes_is_read) {
  enum { SIZE = 300000 };
  start(_i);
  writer_fill_content(&writer, SIZE);
  size_t size = writer_pack(&writer, RECIPES[_i], SIZE);
  expect(INFLATE_ENDED, size, (struct cuts){0});
  for (int i = 0; i < 4; i++) expect(INFLATE_ENDED, size, random_cuts());
}
END_TEST

START_TEST(the_highest_ratio_is_read) {
  memset(writer.content, 'x', WRITER_ROOM);
  expect(INFLATE_ENDED, writer_pack(&writer, RECIPES[RECIPE_USUAL], WRITER_ROOM), (struct cuts){0});
}
END_TEST

START_TEST(odd_streams_are_read) {
  static const struct {
    unsigned streams, members, blocks, most_symbols;
  } shapes[] = {{20, 30, 1, 5}, {3, 1, 1000, 2}, {30, 2, 12, 3000}, {6, 1, 3, 70000}};
  for (unsigned stream = 0; stream < shapes[_i].streams; stream++) {
    start(stream);
    size_t size = 0;
    for (unsigned i = 0; i < shapes[_i].members; i++) {
      size = writer_add_member(&writer, shapes[_i].blocks, shapes[_i].most_symbols);
    }
    expect(INFLATE_ENDED, size, (struct cuts){0});
    expect(INFLATE_ENDED, size, random_cuts());
  }
}
END_TEST

START_TEST(input_and_output_can_be_cut_anywhere) {
  start(_i);
  size_t size = writer_add_member(&writer, 5, 60);
  expect(INFLATE_ENDED, size, (struct cuts){.in = 1, .out = 1});
  for (size_t at = 0; at < size; at++) {
    expect(INFLATE_ENDED, size, (struct cuts){.first_in = at});
    expect(INFLATE_NEEDS_INPUT, at, (struct cuts){0});
  }
  for (size_t at = 0; at < writer.content_size; at++) {
    expect(INFLATE_ENDED, size, (struct cuts){.first_out = at});
  }
}
END_TEST

START_TEST(damage_gets_zlibs_verdict) {
  for (unsigned copy = 0; copy < 2000; copy++) {
    start(copy);
    size_t size;
    if (_i == 0) {
      size = writer_add_member(&writer, 1 + copy % 4, copy % 100 ? 100 : 20000);
    } else {
      size_t content_size = copy % 100 ? 2000 : 120000;
      writer_fill_content(&writer, content_size);
      size = writer_pack(&writer, RECIPES[copy / 3 % RECIPE_COUNT], content_size);
    }
    size_t at = writer_damage(&writer, size);
    inflate_compare(writer.packed, size, random_cuts());
    inflate_compare(writer.packed, smaller(size, at + 1 + below(8)), random_cuts());
  }
}
END_TEST

#define HEADER "\x1f\x8b\x08\0\0\0\0\0\0\x03"
#define CASE(status, text) {status, text, sizeof(text) - 1}

static const struct {
  enum inflate_status status;
  const char *data;
  size_t size;
} verdicts[] = {
    CASE(INFLATE_BAD_MAGIC, "\x1f\x8c"),
    CASE(INFLATE_BAD_METHOD, "\x1f\x8b\x07"),
    CASE(INFLATE_BAD_FLAGS, "\x1f\x8b\x08\x20"),
    CASE(INFLATE_BAD_HEADER_CRC, "\x1f\x8b\x08\x02"),
    CASE(INFLATE_BAD_BLOCK_TYPE, HEADER "\x07"),
    CASE(INFLATE_BAD_STORED_SIZE, HEADER "\x01"),
    CASE(INFLATE_TOO_MANY_SYMBOLS, HEADER "\xf5\x00\x00\x00"),
    CASE(INFLATE_TOO_MANY_SYMBOLS, HEADER "\x05\x1e\x00\x00"),
    CASE(INFLATE_BAD_PRECODE, HEADER "\x05\x00\x00\x04"),  // of one codeword
    CASE(INFLATE_BAD_PRECODE, HEADER "\x05\x00\x12\x04"),  // oversubscribed
    CASE(INFLATE_BAD_REPEAT, HEADER "\x05\x00\x02\x24"),   // of nothing
    CASE(INFLATE_BAD_REPEAT,
         HEADER "\x05\xc0\x01\x09\x00\x00\x00\x80\xa0\xff\xaf\x07"),  // past the end
    CASE(INFLATE_NO_END_OF_BLOCK, HEADER "\x05\x00\x00\x00"),         // an empty precode
    CASE(INFLATE_BAD_LITLEN_CODE, HEADER "\x05\xc0\x01\x09\x00\x00\x00\x80\xa0\xff\xaf\x03"),
    CASE(INFLATE_BAD_DISTANCE_CODE, HEADER "\x05\xc0\x01\x09\x00\x00\x00\x80\xa0\xff\xaf\x0d"),
    CASE(INFLATE_BAD_LITLEN, HEADER "\x05\xc0\x01\x09\x00\x00\x00\x80\xa0\xff\xaf\x25"),
    CASE(INFLATE_BAD_LITLEN, HEADER "\x4b\x1c\x03"),  // 286
    CASE(INFLATE_BAD_DISTANCE, HEADER "\x0d\xc0\x01\x09\x00\x00\x00\x80\xa0\xff\xaf\x95"),
    CASE(INFLATE_BAD_DISTANCE, HEADER "\x0d\xc0\x01\x09\x00\x00\x00\x80\xa0\xff\xaf\xd5\x01"),
    CASE(INFLATE_BAD_DISTANCE, HEADER "\x4b\x04\x3e"),  // 30
    CASE(INFLATE_TOO_FAR_BACK, HEADER "\x4b\x04\x42"),  // by one byte
    CASE(INFLATE_BAD_CRC, HEADER "\x03\x00\x01"),
    CASE(INFLATE_BAD_SIZE, HEADER "\x03\x00\x00\x00\x00\x00\x01"),
};

// Zeros follow, so that the fast path meets the damage too.
START_TEST(each_verdict_comes_at_zlibs_byte) {
  enum { SIZE = 80 };
  memset(writer.packed, 0, SIZE);
  memcpy(writer.packed, verdicts[_i].data, verdicts[_i].size);
  expect(verdicts[_i].status, SIZE, (struct cuts){0});
  ck_assert_ptr_nonnull(inflate_damage(verdicts[_i].status));
  for (size_t size = 0; size < SIZE; size++) inflate_compare(writer.packed, size, (struct cuts){0});
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("inflate");
  tcase_add_loop_test(tests, what_zlib_writes_is_read, 0, RECIPE_COUNT);
  tcase_add_test(tests, the_highest_ratio_is_read);
  tcase_add_loop_test(tests, odd_streams_are_read, 0, 4);
  tcase_add_loop_test(tests, input_and_output_can_be_cut_anywhere, 0, 4);
  tcase_add_loop_test(tests, damage_gets_zlibs_verdict, 0, 2);
  tcase_add_loop_test(tests, each_verdict_comes_at_zlibs_byte, 0, LENGTH(verdicts));
  Suite *suite = suite_create("the inflater");
  suite_add_tcase(suite, tests);
  return suite;
}
