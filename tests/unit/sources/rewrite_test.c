// A file that grows while it is read: any change to a byte that was read fails, and nothing else.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/sources/origins/checksum.h"
#include "daemon/sources/origins/mapping.h"
#include "tests/unit/sources/pack.h"

static const size_t WIDTHS[] = {8, 32, 64};

START_TEST(pieces_add_up_to_the_whole_at_any_width) {
  enum { SIZE = 9000, POSITION = 4000 };
  struct bytes bytes = bytes_random(SIZE, 0);
  memset(bytes.data + 5000, 0xFF, 300);
  ck_assert(checksum_use_width(8));
  uint64_t whole = checksum_of(POSITION, bytes.data, SIZE);
  if (!checksum_use_width(WIDTHS[_i])) printf("skipped: no vectors of %zu bytes\n", WIDTHS[_i]);
  for (size_t cut = 0; cut <= SIZE; cut++) {
    uint64_t rest = checksum_of(POSITION + cut, bytes.data + cut, SIZE - cut);
    if (checksum_of(POSITION, bytes.data, cut) + rest != whole) ck_abort_msg("cut at %zu", cut);
  }
  bytes_free(&bytes);
}
END_TEST

static int compare_numbers(const void *a, const void *b) {
  uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
  return (left > right) - (left < right);
}

// A swap changes the sum by the difference of two bytes times that of their weights, and the first
// has at most seven factors of 2.
START_TEST(no_swap_of_two_bytes_keeps_the_sum) {
  enum { SIZE = 1 << 18 };
  static uint64_t weights[SIZE];
  for (size_t i = 0; i < SIZE; i++) weights[i] = checksum_of(i, &(uint8_t){128}, 1);
  qsort(weights, SIZE, sizeof *weights, compare_numbers);
  size_t equal = weights[0] == 0;
  for (size_t i = 1; i < SIZE; i++) equal += weights[i] == weights[i - 1];
  ck_assert_uint_eq(equal, 0);
}
END_TEST

START_TEST(coverage_agrees_with_a_flag_for_each_byte) {
  enum { SIZE = 200 };
  unsigned seed = (unsigned)_i;
  bool covered[SIZE + 1] = {0};
  struct coverage coverage = {0};
  for (int round = 0; round < 150; round++) {
    uint64_t begin = (uint64_t)rand_r(&seed) % (SIZE - 9), end = begin + 1 + rand_r(&seed) % 8;
    struct stretch found = {begin, begin}, trimmed = {begin, end};
    while (found.end < end && !covered[found.end]) found.begin = ++found.end;
    while (found.end < end && covered[found.end]) found.end++;
    while (trimmed.begin < end && covered[trimmed.begin]) trimmed.begin++;
    while (trimmed.end > trimmed.begin && covered[trimmed.end - 1]) trimmed.end--;
    struct stretch given = coverage_find(&coverage, (struct stretch){begin, end});
    ck_assert(given.begin == found.begin && given.end == found.end);
    given = coverage_trim(&coverage, (struct stretch){begin, end});
    ck_assert(given.begin == trimmed.begin && given.end == trimmed.end);

    ck_assert(coverage_add(&coverage, (struct stretch){begin, end}));
    memset(covered + begin, true, end - begin);
    size_t runs = 0;
    for (size_t i = 0; i < SIZE; i++) runs += covered[i] && !covered[i + 1];
    ck_assert_uint_eq(coverage.count, runs);
  }
  coverage_free(&coverage);
}
END_TEST

enum { CHUNK = MAPPING_LEAST_COPY, CHUNKS = 6, START = 777, SIZE = CHUNKS * CHUNK };

// All chunks of a file but the last are claimed, and none is filled yet.
struct growing {
  int fd;
  struct input input;
  struct claim claims[CHUNKS - 1];
  atomic_size_t next;
};

static void file_append(int fd) {
  ck_assert_int_eq(write(fd, "more\n", 5), 5);
}

static void file_flip(int fd, off_t offset) {
  uint8_t byte;
  ck_assert_int_eq(pread(fd, &byte, 1, offset), 1);
  byte ^= 1;
  ck_assert_int_eq(pwrite(fd, &byte, 1, offset), 1);
}

static int file_open(struct input *input, struct bytes bytes, size_t start) {
  int fd = memfd_create("growing", 0);
  ck_assert_int_eq(write(fd, bytes.data, bytes.size), bytes.size);
  struct failure failure;
  input->source = source_open_file(dup(fd), start, bytes.size, &input->options, &failure);
  bytes_free(&bytes);
  return fd;
}

static void growing_open(struct growing *file, bool for_upload) {
  *file = (struct growing){.input.options = options_default()};
  file->fd = file_open(&file->input, bytes_random(START + SIZE, 0), START);
  input_read_to(&file->input, 0, 1);
  file_append(file->fd);
  if (for_upload) usleep(30000);  // a file is not mapped in the tick of its last change
  struct failure failure;
  for (size_t i = 0; i < LENGTH(file->claims); i++) {
    file->claims[i] = piece_for(CHUNK);
    file->claims[i].for_upload = for_upload;
    ck_assert_int_eq(source_claim(file->input.source, CHUNK, 0, &file->claims[i], &failure),
                     PROGRESS_DONE);
  }
}

// Any number may run at once. The order leaves gaps, which later chunks close.
static void *growing_fill(void *argument) {
  static const size_t order[CHUNKS - 1] = {3, 1, 4, 2, 0};
  struct growing *file = argument;
  struct failure failure;
  for (size_t i; (i = file->next++) < LENGTH(order);) {
    if (!source_fill(file->input.source, &file->claims[order[i]], &failure)) abort();
  }
  return NULL;
}

static bool growing_finish(struct growing *file) {
  struct failure failure;
  bool stands = input_finish(&file->input, &failure);
  ck_assert(stands || strstr(failure.message, "the input changed while it was read"));
  for (size_t i = 0; i < LENGTH(file->claims); i++) free(file->claims[i].memory);
  input_close(&file->input);
  close(file->fd);
  return stands;
}

static const struct {
  off_t position;
  bool was_read;
} FLIPS[] = {
    {-1, false},
    {20000, true},
    {CHUNK - MARGIN - 1, true},
    {CHUNK - 1, true},
    {2 * CHUNK + MARGIN - 1, true},
    {3 * CHUNK + CHUNK / 2, true},
    {5 * CHUNK + MARGIN - 1, true},
    {5 * CHUNK + MARGIN, false},
    {SIZE, false},
};

START_TEST(a_flipped_bit_fails_if_it_was_read) {
  struct growing file;
  growing_open(&file, _i % 2);
  pthread_t threads[3];
  for (size_t i = 0; i < LENGTH(threads); i++)
    pthread_create(&threads[i], NULL, growing_fill, &file);
  for (size_t i = 0; i < LENGTH(threads); i++) pthread_join(threads[i], NULL);
  file_flip(file.fd, START + FLIPS[_i / 2].position);
  ck_assert_int_eq(growing_finish(&file), !FLIPS[_i / 2].was_read);
}
END_TEST

START_TEST(a_second_read_of_a_changed_byte_does_not_hide_the_first) {
  struct growing file;
  growing_open(&file, _i);
  growing_fill(&file);
  file_flip(file.fd, START + CHUNK + CHUNK / 2);
  file.next = 0;
  growing_fill(&file);
  ck_assert(!growing_finish(&file));
}
END_TEST

START_TEST(the_second_reading_takes_turns) {
  struct growing file;
  growing_open(&file, false);
  growing_fill(&file);
  struct failure failure;
  ck_assert_int_eq(source_finish(file.input.source, SIZE, &failure), PROGRESS_AGAIN);
  ck_assert(growing_finish(&file));
}
END_TEST

// It would take more than one turn.
START_TEST(a_new_file_that_stays_as_it_is_gets_no_second_reading) {
  struct input input = {.options = options_default()};
  int fd = file_open(&input, bytes_random(SIZE, 0), 0);
  input_read_to(&input, SIZE, CHUNK);
  struct failure failure;
  ck_assert_int_eq(source_finish(input.source, SIZE, &failure), PROGRESS_DONE);
  input_close(&input);
  close(fd);
}
END_TEST

// The last round is of text that is decoded.
START_TEST(other_readers_vouch_for_their_file_too) {
  enum packing packing = _i / 2;
  bool flips = _i % 2, is_packed = packing <= PACK_BGZF;
  struct bytes plain = bytes_random(CHUNK, 0), bytes = {0};
  struct input input = {.options = options_default()};
  if (is_packed) bytes = pack_stream(packing, plain, 50000);
  if (!is_packed) bytes_add(&bytes, plain.data, plain.size);
  if (!is_packed) input.options.encoding = "ISO-8859-1";
  off_t middle = (off_t)bytes.size / 2;
  int fd = file_open(&input, bytes, 0);
  input_read_to(&input, CHUNK, CHUNK / 4);
  file_append(fd);
  if (flips) file_flip(fd, middle);
  struct failure failure;
  ck_assert_int_eq(input_finish(&input, &failure), !flips);
  input_close(&input);
  bytes_free(&plain);
  close(fd);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("rewrite");
  tcase_add_loop_test(tests, pieces_add_up_to_the_whole_at_any_width, 0, 3);
  tcase_add_test(tests, no_swap_of_two_bytes_keeps_the_sum);
  tcase_add_loop_test(tests, coverage_agrees_with_a_flag_for_each_byte, 0, 20);
  tcase_add_loop_test(tests, a_flipped_bit_fails_if_it_was_read, 0, 2 * LENGTH(FLIPS));
  tcase_add_loop_test(tests, a_second_read_of_a_changed_byte_does_not_hide_the_first, 0, 2);
  tcase_add_test(tests, the_second_reading_takes_turns);
  tcase_add_test(tests, a_new_file_that_stays_as_it_is_gets_no_second_reading);
  tcase_add_loop_test(tests, other_readers_vouch_for_their_file_too, 0, 2 * (PACK_BGZF + 2));
  Suite *suite = suite_create("rewritten files");
  suite_add_tcase(suite, tests);
  return suite;
}
