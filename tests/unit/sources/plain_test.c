// Files, feeds and memory: the same bytes with the right margins, and errors that name the cause.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/sources/harness.h"

static const struct head *head_of(struct source *source) {
  const struct head *head = NULL;
  struct failure failure;
  ck_assert_int_eq(source_read_head(source, &head, &failure), PROGRESS_DONE);
  return head;
}

START_TEST(every_size_gives_the_same_bytes) {
  static const size_t sizes[] = {0, 1, 63, 64, 255, 256, 257, 320, 513, 8192, 8193, 200001};
  static const size_t mosts[] = {7, 64, 255, 256, 257, 4097, 65535, 65536, 70001, 1 << 20};
  static const uint32_t lookaheads[] = {0, 1, MARGIN};
  for (size_t i = 0; i < LENGTH(sizes); i++) {
    struct bytes bytes = bytes_random(sizes[i], i);
    for (size_t j = 0; j < LENGTH(mosts); j++) {
      uint32_t lookahead = lookaheads[(i + j) % LENGTH(lookaheads)];
      struct reading reading = read_all(_i, bytes, options_default(), mosts[j], lookahead);
      ck_assert_int_eq(reading.head.seekable, _i < WAY_FEED);
      ck_assert_uint_eq(reading.head.size, _i < WAY_FEED ? bytes.size : SIZE_UNKNOWN);
      ck_assert(reading.head.file_positions);
      ck_assert_str_eq(reading.head.compression, "none");
      expect_content(reading, bytes.data, bytes.size);
    }
    bytes_free(&bytes);
  }
}
END_TEST

START_TEST(a_piece_fits_wherever_its_memory_lies) {
  enum { MOST = 100, PAGE = 4096 };
  struct bytes bytes = bytes_random(1000, 0);
  struct input input;
  input_open(&input, WAY_FILE, bytes, options_default());
  head_of(input.source);
  size_t size = source_claim_size(MOST);
  uint8_t *memory = malloc(PAGE + size);
  for (size_t shift = 0; shift < PAGE; shift++) {
    struct claim piece = {.memory = memory + shift};
    struct failure failure;
    source_seek(input.source, MARGIN);
    ck_assert_int_eq(source_claim(input.source, MOST, 0, &piece, &failure), PROGRESS_DONE);
    ck_assert(piece.chunk.before == MARGIN && piece.chunk.after == MARGIN);
    ck_assert(piece.chunk.data - MARGIN >= piece.memory);
    ck_assert(piece.chunk.data + MOST + MARGIN <= piece.memory + size);
  }
  free(memory);
  input_close(&input);
  bytes_free(&bytes);
}
END_TEST

START_TEST(a_seek_goes_past_32_bits) {
  const uint64_t far = (5ULL << 30) + 1;
  int fd = memfd_create("sparse", 0);
  ck_assert_int_eq(pwrite(fd, "before|after", 12, (off_t)far - 6), 12);
  struct source_options options = options_default();
  struct failure failure;
  struct source *source = source_open_file(fd, 0, far + 6, &options, &failure);
  ck_assert_uint_eq(head_of(source)->size, far + 6);

  struct claim piece = piece_for(2);
  source_seek(source, far);
  ck_assert_int_eq(source_claim(source, 2, 0, &piece, &failure), PROGRESS_DONE);
  ck_assert(source_fill(source, &piece, &failure));
  ck_assert_uint_eq(piece.chunk.position, far);
  ck_assert(piece.chunk.before == MARGIN && piece.chunk.after == 4 && piece.chunk.ends);
  ck_assert_mem_eq(piece.chunk.data - 6, "before|after", 12);
  free(piece.memory);
  source_close(source);
  ck_assert_int_eq(fcntl(fd, F_GETFD), -1);
}
END_TEST

START_TEST(a_file_that_shrinks_is_an_error) {
  int fd = memfd_create("shrinking", 0);
  ck_assert_int_eq(ftruncate(fd, 100000), 0);
  struct source_options options = options_default();
  struct failure failure;
  struct source *source = source_open_file(fd, 0, 100000, &options, &failure);
  head_of(source);
  ck_assert_int_eq(ftruncate(fd, 99999), 0);

  struct claim piece = piece_for(64);
  source_seek(source, 99990);
  ck_assert_int_eq(source_claim(source, 64, 0, &piece, &failure), PROGRESS_DONE);
  ck_assert(!source_fill(source, &piece, &failure));
  ck_assert_ptr_nonnull(strstr(failure.message, "shrank"));
  ck_assert(piece.chunk.size == 0 && !piece.chunk.ends);
  free(piece.memory);
  source_close(source);
}
END_TEST

// A file system that cannot do O_DIRECT refuses the flag, and the test then reads without it.
START_TEST(a_file_opened_for_direct_io_is_read) {
  enum { START = 5, SIZE = 700001 };
  char path[4096];
  const char *folder = getenv("TEST_TMPDIR");
  snprintf(path, sizeof path, "%s/direct-XXXXXX", folder ? folder : "/tmp");
  int fd = mkstemp(path);
  ck_assert_int_ge(fd, 0);
  unlink(path);
  struct bytes bytes = bytes_random(SIZE, 0);
  ck_assert_int_eq(write(fd, bytes.data, SIZE), SIZE);
  fcntl(fd, F_SETFL, O_DIRECT);
  int flags = fcntl(fd, F_GETFL);

  struct source_options options = options_default();
  struct failure failure;
  struct source *source = source_open_file(fd, START, SIZE, &options, &failure);
  head_of(source);
  struct claim piece = piece_for(SIZE);
  ck_assert_int_eq(source_claim(source, SIZE, 0, &piece, &failure), PROGRESS_DONE);
  ck_assert(source_fill(source, &piece, &failure));
  ck_assert_uint_eq(piece.chunk.size, SIZE - START);
  ck_assert_int_eq(memcmp(piece.chunk.data, bytes.data + START, SIZE - START), 0);
  ck_assert_int_eq(source_finish(source, UINT64_MAX, &failure), PROGRESS_DONE);
  ck_assert_int_eq(fcntl(fd, F_GETFL), flags);
  free(piece.memory);
  source_close(source);
  bytes_free(&bytes);
}
END_TEST

START_TEST(an_unreadable_file_names_the_cause) {
  struct source_options options = options_default();
  struct failure failure;
  struct source *source = source_open_file(open(".", O_RDONLY), 0, 10, &options, &failure);
  const struct head *head;
  ck_assert_int_eq(source_read_head(source, &head, &failure), PROGRESS_FAILED);
  ck_assert_int_eq(failure.kind, FAILURE_IO);
  ck_assert_ptr_nonnull(strstr(failure.message, "directory"));
  source_close(source);
}
END_TEST

START_TEST(a_dry_feed_gives_all_but_the_lookahead) {
  struct bytes bytes = bytes_random(100, 0);
  struct input input;
  input_open(&input, WAY_FEED, bytes, options_default());
  input_feed(&input, 5);
  head_of(input.source);

  size_t most = _i ? 1 << 17 : 64;
  struct claim piece = piece_for(most);
  struct failure failure;
  ck_assert_int_eq(source_claim(input.source, most, 2, &piece, &failure), PROGRESS_DONE);
  ck_assert(piece.chunk.size == 3 && piece.chunk.after == 2 && !piece.chunk.ends);
  ck_assert_uint_eq(input.feed.taken, 5);
  ck_assert_int_eq(source_claim(input.source, most, 2, &piece, &failure), PROGRESS_BLOCKED);
  free(piece.memory);
  input_close(&input);
  bytes_free(&bytes);
}
END_TEST

START_TEST(a_feed_must_have_its_stated_size) {
  const uint64_t stated = 9 + _i;
  static const uint8_t circle[64] = "ten bytes.";
  struct feed feed = {.memory = circle, .size = sizeof circle, .written = 10, .ended = true};
  struct source_options options = options_default();
  struct failure failure;
  struct source *source = source_open_feed(&feed, stated, &options, &failure);
  ck_assert_uint_eq(head_of(source)->size, stated);

  struct claim piece = piece_for(64);
  ck_assert_int_eq(source_claim(source, 64, 0, &piece, &failure), PROGRESS_DONE);
  ck_assert_int_eq(piece.chunk.ends, stated == 10);
  if (stated != 10) {
    ck_assert_int_eq(source_claim(source, 64, 0, &piece, &failure), PROGRESS_FAILED);
    ck_assert_ptr_nonnull(strstr(failure.message, "stated"));
  }
  free(piece.memory);
  source_close(source);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("plain");
  tcase_add_loop_test(tests, every_size_gives_the_same_bytes, 0, WAY_COUNT);
  tcase_add_test(tests, a_piece_fits_wherever_its_memory_lies);
  tcase_add_test(tests, a_seek_goes_past_32_bits);
  tcase_add_test(tests, a_file_that_shrinks_is_an_error);
  tcase_add_test(tests, a_file_opened_for_direct_io_is_read);
  tcase_add_test(tests, an_unreadable_file_names_the_cause);
  tcase_add_loop_test(tests, a_dry_feed_gives_all_but_the_lookahead, 0, 2);
  tcase_add_loop_test(tests, a_feed_must_have_its_stated_size, 0, 3);
  Suite *suite = suite_create("plain sources");
  suite_add_tcase(suite, tests);
  return suite;
}
