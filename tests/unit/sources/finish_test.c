// source_finish: checksums past a range's end, and files that change while they are read.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/sources/pack.h"

enum { MEMBER = 70000, SIZE = 500000 };  // more than one step, and than one bzip2 block

// Flips a bit in the checksum of one of three members, and reads up to `end`.
static bool range_holds(enum way way, enum packing packing, size_t damaged, uint64_t end) {
  // Of bzip2, it is the first block's that matters here, and that stands in front.
  static const size_t checksum_from_end[] = {[PACK_GZIP] = 8, [PACK_ZSTD] = 4, [PACK_XZ] = 25};
  struct bytes plain = bytes_random((size_t)3 * MEMBER, 0);
  struct bytes packed = {0};
  for (size_t i = 0; i < 3; i++) {
    size_t start = packed.size;
    pack_one(&packed, packing, plain.data + i * MEMBER, MEMBER);
    size_t at = packing == PACK_BZIP2 ? start + 10 : packed.size - checksum_from_end[packing];
    if (i == damaged) packed.data[at] ^= 1;
  }
  struct input input;
  input_open(&input, way, packed, options_default());
  input_read_to(&input, end, 66000);
  struct failure failure;
  bool holds = input_finish(&input, &failure);
  ck_assert(holds || strstr(failure.message, "corrupt"));
  input_close(&input);
  bytes_free(&packed);
  bytes_free(&plain);
  return holds;
}

START_TEST(a_range_is_checked_to_the_end_of_its_member_and_no_further) {
  enum way way = _i % 2 ? WAY_DRIP : WAY_FILE;
  enum packing packing = _i / 2;
  ck_assert(!range_holds(way, packing, 0, 1));
  ck_assert(!range_holds(way, packing, 0, MEMBER - 1000));
  ck_assert(range_holds(way, packing, 1, 1));
  ck_assert(range_holds(way, packing, 1, MEMBER));
  ck_assert(!range_holds(way, packing, 1, MEMBER + 1));
  ck_assert(range_holds(way, packing, 2, MEMBER + 1));
}
END_TEST

// Their blocks have checksums of their own, so damage at the end of the stream is not a range's.
START_TEST(xz_and_bzip2_are_checked_by_the_block) {
  struct bytes plain = bytes_random(SIZE, 0);
  struct bytes packed = pack_stream(_i, plain, SIZE_MAX);
  packed.data[packed.size - 2] ^= 1;
  struct input input;
  struct failure failure;
  input_open(&input, WAY_FILE, packed, options_default());
  input_read_to(&input, 1, 1);
  ck_assert(input_finish(&input, &failure));
  input_close(&input);
  expect_failure(read_all(WAY_FILE, packed, options_default(), SIZE, 0), FAILURE_INPUT, "corrupt");
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

// The damage is in the checksum of gzip that is decoded, or that follows BGZF.
START_TEST(a_range_is_checked_through_other_readers) {
  struct bytes plain = bytes_random(SIZE, 0);
  struct bytes packed = {0};
  struct source_options options = options_default();
  if (_i) {
    options.encoding = "CP1252";
  } else {
    pack_one(&packed, PACK_BGZF, plain.data, 10);
  }
  pack_one(&packed, PACK_GZIP, plain.data, SIZE);
  packed.data[packed.size - 8] ^= 1;
  struct input input;
  struct failure failure;
  input_open(&input, WAY_FILE, packed, options);
  input_read_to(&input, 11, 11);
  ck_assert(!input_finish(&input, &failure));
  ck_assert_ptr_nonnull(strstr(failure.message, "corrupt gzip"));
  input_close(&input);
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

enum change {
  APPEND,
  RENAME,
  CHMOD,
  LINK,
  UNLINK,
  FIRST_REWRITE,
  ONE_BYTE = FIRST_REWRITE,
  ONE_BYTE_AND_APPEND,
  ONE_BYTE_WITH_THE_OLD_TIME,
  COPY_LARGER,
  COPY_WITH_THE_SAME_ENDS,
  COPY_WITH_THE_OLD_TIME,
  COPY_SMALLER,
  CHANGE_COUNT,
};

static const struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};

static void file_replace(int fd, const uint8_t *data, size_t size) {
  ck_assert_int_eq(ftruncate(fd, 0), 0);
  ck_assert_int_eq(pwrite(fd, data, size, 0), size);
}

static void file_change(int fd, const char *path, enum change change, struct bytes plain) {
  char other_path[4200];
  snprintf(other_path, sizeof other_path, "%s.1", path);
  struct bytes other = bytes_random(SIZE + 10, 1);
  if (change == APPEND || change == ONE_BYTE_AND_APPEND)
    ck_assert_int_eq(pwrite(fd, "more\n", 5, SIZE), 5);
  if (change == RENAME) ck_assert_int_eq(rename(path, other_path), 0);
  if (change == CHMOD) ck_assert_int_eq(fchmod(fd, 0400), 0);
  if (change == LINK) ck_assert_int_eq(link(path, other_path), 0);
  if (change == UNLINK) ck_assert_int_eq(unlink(path), 0);
  if (change >= ONE_BYTE && change <= ONE_BYTE_WITH_THE_OLD_TIME)
    ck_assert_int_eq(pwrite(fd, "!", 1, 123456), 1);
  if (change == ONE_BYTE_WITH_THE_OLD_TIME) ck_assert_int_eq(futimens(fd, long_ago), 0);
  if (change == COPY_WITH_THE_SAME_ENDS) {
    memcpy(other.data, plain.data, 20000);
    memcpy(other.data + SIZE - 20000, plain.data + SIZE - 20000, 20000);
  }
  if (change == COPY_LARGER || change == COPY_WITH_THE_SAME_ENDS) {
    file_replace(fd, other.data, other.size);
  }
  if (change == COPY_WITH_THE_OLD_TIME) {
    file_replace(fd, other.data, SIZE);
    ck_assert_int_eq(futimens(fd, long_ago), 0);
  }
  if (change == COPY_SMALLER) file_replace(fd, other.data, SIZE - 1);
  unlink(other_path);
  bytes_free(&other);
}

// The change comes after enough small reads to thin the evidence out, or between two passes.
START_TEST(only_a_rewrite_fails_a_file) {
  enum change change = _i % CHANGE_COUNT;
  bool has_two_passes = _i >= CHANGE_COUNT;
  char path[4096];
  const char *folder = getenv("TEST_TMPDIR");
  snprintf(path, sizeof path, "%s/changing-XXXXXX", folder ? folder : "/tmp");
  int fd = mkstemp(path);
  ck_assert_int_ge(fd, 0);
  struct bytes plain = bytes_random(SIZE, 0);
  file_replace(fd, plain.data, SIZE);
  ck_assert_int_eq(futimens(fd, long_ago), 0);

  struct input input = {.options = options_default()};
  struct failure failure;
  input.source = source_open_file(dup(fd), 0, SIZE, &input.options, &failure);
  input_read_to(&input, SIZE / 2, 500);
  if (change == ONE_BYTE_WITH_THE_OLD_TIME) usleep(30000);  // the status moves by ticks
  if (has_two_passes) source_rewind(input.source);
  file_change(fd, path, change, plain);
  unlink(path);
  if (has_two_passes) input_read_to(&input, SIZE / 2, 100000);

  ck_assert_int_eq(input_finish(&input, &failure), change < FIRST_REWRITE);
  ck_assert(change < FIRST_REWRITE ||
            strstr(failure.message, "the input changed while it was read"));
  input_close(&input);
  bytes_free(&plain);
  close(fd);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("finish");
  tcase_add_loop_test(tests, a_range_is_checked_to_the_end_of_its_member_and_no_further, 0,
                      2 * PACK_BGZF);
  tcase_add_loop_test(tests, xz_and_bzip2_are_checked_by_the_block, PACK_XZ, PACK_BZIP2 + 1);
  tcase_add_loop_test(tests, a_range_is_checked_through_other_readers, 0, 2);
  tcase_add_loop_test(tests, only_a_rewrite_fails_a_file, 0, 2 * CHANGE_COUNT);
  Suite *suite = suite_create("finishing a source");
  suite_add_tcase(suite, tests);
  return suite;
}
