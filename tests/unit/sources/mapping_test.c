// Copies through a mapping: the same bytes as a read gives, or a refusal, and never a crash.
#include "daemon/sources/origins/mapping.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/sources/origins/nontemporal_copy.h"
#include "tests/unit/sources/harness.h"

enum { COPY = MAPPING_LEAST_COPY, PAGE = 4096 };

#define NO_SUM (&(struct checksum){0})

static int file_of(struct bytes bytes) {
  int fd = memfd_create("mapped-input", 0);
  ck_assert_int_eq(write(fd, bytes.data, bytes.size), bytes.size);
  usleep(30000);  // a file is not mapped in the tick of its last change
  return fd;
}

static bool file_is_mapped(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  ck_assert_ptr_nonnull(maps);
  bool found = false;
  for (char line[512]; fgets(line, sizeof line, maps);) found |= !!strstr(line, "mapped-input");
  fclose(maps);
  return found;
}

enum { ROOM = 12 * PAGE };

// Copies to `shift` bytes past a page's start, and looks at the first `room` bytes from that start.
static void copy_check(const uint8_t *from, size_t size, size_t shift, size_t room) {
  enum { UNTOUCHED = 0xEE };
  static _Alignas(PAGE) uint8_t given[ROOM], right[ROOM];
  memset(given, UNTOUCHED, room);
  memset(right, UNTOUCHED, room);
  memcpy(right + shift, from, size);
  struct checksum checksum = {{0, UINT64_MAX}, .position = 77};
  bool copied = nontemporal_copy(given + shift, from, size, &checksum);
  if (!copied || memcmp(given, right, room) != 0 || checksum.sum != checksum_of(77, from, size))
    ck_abort_msg("%zu at %zu", size, shift);
}

START_TEST(a_copy_writes_its_bytes_and_no_others) {
  struct bytes bytes = bytes_random(ROOM, 0);
  for (size_t shift = 0; shift <= 64; shift++) {
    for (size_t size = 0; size < 300; size++) copy_check(bytes.data + size % 7, size, shift, 512);
  }
  for (size_t shift = 0; shift <= PAGE; shift += 455) {
    for (size_t size = 0; size < ROOM - 2 * PAGE; size += 1 + size / 64) {
      copy_check(bytes.data + size % 7, size, shift, ROOM);
    }
  }
  bytes_free(&bytes);
}
END_TEST

START_TEST(a_page_that_is_gone_ends_the_copy) {
  struct bytes bytes = bytes_random(COPY, 0);
  int fd = file_of(bytes);
  const uint8_t *mapped = mmap(NULL, COPY, PROT_READ, MAP_SHARED, fd, 0);
  sigset_t all, usual;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual);
  for (off_t size = COPY - PAGE; size > 0; size /= 3) {
    ck_assert_int_eq(ftruncate(fd, size), 0);
    ck_assert(!nontemporal_copy(bytes.data, mapped, COPY, NO_SUM));
    ck_assert(nontemporal_copy(bytes.data, mapped, size, NO_SUM));
  }
  pthread_sigmask(SIG_SETMASK, &usual, NULL);
  munmap((void *)mapped, COPY);
  close(fd);
  bytes_free(&bytes);
}
END_TEST

START_TEST(any_other_bus_error_is_still_fatal) {
  uint8_t byte = 0;
  ck_assert(nontemporal_copy(&byte, (const uint8_t *)"x", 1, NO_SUM));
  const volatile uint8_t *gone = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("", 0), 0);
  byte = *gone;
}
END_TEST

struct crowd {
  struct mapping mapping;
  struct bytes bytes;
  atomic_size_t next, declined, wrong;
};

static void *crowd_copy(void *argument) {
  enum { STEP = COPY - 511 };
  struct crowd *crowd = argument;
  uint8_t *to = malloc(COPY);
  for (size_t at; (at = atomic_fetch_add(&crowd->next, STEP)) + COPY <= crowd->bytes.size;) {
    if (!mapping_copy(&crowd->mapping, at, to, COPY, NO_SUM)) {
      crowd->declined++;
    } else if (memcmp(to, crowd->bytes.data + at, COPY) != 0) {
      crowd->wrong++;
    }
  }
  free(to);
  return NULL;
}

// In the second round the file is cut, within a page, while the threads copy.
START_TEST(threads_share_a_mapping) {
  enum { THREADS = 6, SIZE = 80 * COPY };
  bool cuts = _i == 1;
  struct crowd crowd = {.bytes = bytes_random(SIZE, 1)};
  int fd = file_of(crowd.bytes);
  mapping_init(&crowd.mapping, fd);
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, crowd_copy, &crowd);
  if (cuts) ck_assert_int_eq(ftruncate(fd, 3 * COPY + 1), 0);
  for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  ck_assert_uint_eq(crowd.wrong, 0);
  if (!cuts) ck_assert_uint_eq(crowd.declined, 0);
  ck_assert(!file_is_mapped());
  mapping_destroy(&crowd.mapping);
  close(fd);
  bytes_free(&crowd.bytes);
}
END_TEST

struct rewriter {
  int fd;
  struct bytes bytes;
  atomic_bool done;
};

// Takes the file's last bytes back and writes them again, with rests that let it settle.
static void *rewriter_work(void *argument) {
  enum { CUT = 2000, KEPT = COPY - CUT };
  struct rewriter *rewriter = argument;
  for (int i = 0; i < 3000; i++) {
    if (ftruncate(rewriter->fd, KEPT) != 0) abort();
    if (pwrite(rewriter->fd, rewriter->bytes.data + KEPT, CUT, KEPT) != CUT) abort();
    if (i % 100 == 0) usleep(15000);
  }
  rewriter->done = true;
  return NULL;
}

START_TEST(a_file_that_is_cut_and_grows_back_gives_no_zeros) {
  struct rewriter rewriter = {.bytes = bytes_random(COPY, 3)};
  rewriter.fd = file_of(rewriter.bytes);
  struct mapping mapping;
  mapping_init(&mapping, rewriter.fd);
  uint8_t *to = malloc(COPY);
  ck_assert(mapping_copy(&mapping, 0, to, COPY, NO_SUM));
  pthread_t thread;
  pthread_create(&thread, NULL, rewriter_work, &rewriter);
  size_t wrong = 0;
  while (!rewriter.done) {
    wrong +=
        mapping_copy(&mapping, 0, to, COPY, NO_SUM) && memcmp(to, rewriter.bytes.data, COPY) != 0;
  }
  pthread_join(thread, NULL);
  ck_assert_uint_eq(wrong, 0);
  free(to);
  mapping_destroy(&mapping);
  close(rewriter.fd);
  bytes_free(&rewriter.bytes);
}
END_TEST

// In the second round the file is one byte short by the time it is read.
START_TEST(a_piece_for_upload_is_filled_as_any_other) {
  enum { START = 777, SIZE = 2 * COPY + 1000 };
  bool shrinks = _i == 1;
  struct bytes bytes = bytes_random(SIZE, 2);
  int fd = file_of(bytes);
  struct source_options options = options_default();
  struct failure failure;
  struct source *source = source_open_file(fd, START, SIZE, &options, &failure);
  const struct head *head;
  ck_assert_int_eq(source_read_head(source, &head, &failure), PROGRESS_DONE);
  ck_assert_int_eq(ftruncate(fd, SIZE - shrinks), 0);

  struct claim piece = piece_for(SIZE);
  piece.for_upload = true;
  source_seek(source, COPY);
  ck_assert_int_eq(source_claim(source, SIZE, 0, &piece, &failure), PROGRESS_DONE);
  ck_assert_int_eq(source_fill(source, &piece, &failure), !shrinks);
  size_t first = START + COPY - MARGIN;
  if (shrinks) ck_assert_ptr_nonnull(strstr(failure.message, "shrank"));
  if (!shrinks) ck_assert(memcmp(piece.chunk.data - MARGIN, bytes.data + first, SIZE - first) == 0);
  free(piece.memory);
  source_close(source);
  bytes_free(&bytes);
}
END_TEST

START_TEST(a_file_with_holes_keeps_them) {
  int fd = memfd_create("sparse", 0);
  ck_assert_int_eq(ftruncate(fd, COPY), 0);
  struct mapping mapping;
  mapping_init(&mapping, fd);
  uint8_t *to = malloc(COPY);
  ck_assert(!mapping_copy(&mapping, 0, to, COPY, NO_SUM));
  struct stat status;
  ck_assert_int_eq(fstat(fd, &status), 0);
  ck_assert_int_eq(status.st_blocks, 0);
  free(to);
  mapping_destroy(&mapping);
  close(fd);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("mapping");
  tcase_add_test(tests, a_copy_writes_its_bytes_and_no_others);
  tcase_add_test(tests, a_page_that_is_gone_ends_the_copy);
  tcase_add_test_raise_signal(tests, any_other_bus_error_is_still_fatal, SIGBUS);
  tcase_add_loop_test(tests, threads_share_a_mapping, 0, 2);
  tcase_add_test(tests, a_file_that_is_cut_and_grows_back_gives_no_zeros);
  tcase_add_loop_test(tests, a_piece_for_upload_is_filled_as_any_other, 0, 2);
  tcase_add_test(tests, a_file_with_holes_keeps_them);
  Suite *suite = suite_create("mapped files");
  suite_add_tcase(suite, tests);
  return suite;
}
