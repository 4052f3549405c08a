// What is particular to BGZF: fills in parallel, uneven blocks, the end block and virtual ranges.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/random.h"
#include "tests/unit/sources/pack.h"

enum { BLOCKS = 60 };

// A stream of full, tiny and empty blocks, and where each starts.
static struct bytes plain, packed;
static size_t packed_at[BLOCKS + 1], plain_at[BLOCKS + 1];

static void make_stream(void) {
  struct random random = {test_seed()};
  plain = bytes_random((size_t)BLOCKS * BGZF_BLOCK, 0);
  for (size_t i = 0; i < BLOCKS; i++) {
    const size_t sizes[] = {BGZF_BLOCK, BGZF_BLOCK, 0, random_between(&random, 1, 600)};
    size_t size = i == 0 ? BGZF_BLOCK : sizes[random_below(&random, LENGTH(sizes))];
    pack_one(&packed, PACK_BGZF, plain.data + plain_at[i], size);
    packed_at[i + 1] = packed.size;
    plain_at[i + 1] = plain_at[i] + size;
  }
  pack_one(&packed, PACK_BGZF, plain.data, 0);
  plain.size = plain_at[BLOCKS];
}

static void free_stream(void) {
  bytes_free(&packed);
  bytes_free(&plain);
}

static struct reading read_range(enum way way, uint64_t begin, uint64_t end, size_t most) {
  struct source_options options = options_default();
  options.has_virtual_range = true;
  options.virtual_begin = begin;
  options.virtual_end = end;
  return read_all(way, packed, options, most, 1);
}

// Threads that take turns to claim, as the daemon's workers do.
struct crew {
  struct input input;
  pthread_mutex_t turn;
  bool over;
  atomic_size_t bytes, filled_late, faults;
};

static bool crew_claim(struct crew *crew, size_t most, struct claim *piece) {
  struct failure failure;
  enum progress progress = PROGRESS_AGAIN;
  pthread_mutex_lock(&crew->turn);
  while (!crew->over && progress != PROGRESS_DONE) {
    if (crew->input.circle) input_feed(&crew->input, SIZE_MAX);
    progress = source_claim(crew->input.source, most, 0, piece, &failure);
    crew->over = progress == PROGRESS_FAILED || (piece->chunk.ends && piece->chunk.after == 0);
  }
  pthread_mutex_unlock(&crew->turn);
  return progress == PROGRESS_DONE;
}

static bool chunk_is_right(const struct chunk *chunk) {
  return memcmp(chunk->data - chunk->before, plain.data + chunk->position - chunk->before,
                chunk->before + chunk->size + chunk->after) == 0;
}

static void *crew_work(void *argument) {
  static const size_t mosts[] = {300000, 100, 250001, 70000};
  struct crew *crew = argument;
  struct claim piece = piece_for(mosts[0]);
  for (size_t i = 0; crew_claim(crew, mosts[i % LENGTH(mosts)], &piece); i++) {
    struct failure failure;
    crew->filled_late += !chunk_is_right(&piece.chunk);
    if (!source_fill(crew->input.source, &piece, &failure) || !chunk_is_right(&piece.chunk)) {
      crew->faults++;
    }
    crew->bytes += piece.chunk.size;
  }
  free(piece.memory);
  return NULL;
}

START_TEST(fills_do_the_work_in_parallel) {
  struct crew crew = {.turn = PTHREAD_MUTEX_INITIALIZER};
  input_open(&crew.input, _i, packed, options_default());
  if (crew.input.circle) input_feed(&crew.input, SIZE_MAX);
  const struct head *head;
  struct failure failure;
  ck_assert_int_eq(source_read_head(crew.input.source, &head, &failure), PROGRESS_DONE);
  pthread_t threads[4];
  for (size_t i = 0; i < LENGTH(threads); i++) pthread_create(&threads[i], NULL, crew_work, &crew);
  for (size_t i = 0; i < LENGTH(threads); i++) pthread_join(threads[i], NULL);
  ck_assert_uint_eq(crew.faults, 0);
  ck_assert_uint_eq(crew.bytes, plain.size);
  ck_assert_uint_gt(crew.filled_late, 0);
  input_close(&crew.input);
}
END_TEST

START_TEST(blocks_that_change_after_their_claim_are_an_error) {
  struct input input;
  input_open(&input, WAY_MEMORY, packed, options_default());
  const struct head *head;
  struct failure failure;
  ck_assert_int_eq(source_read_head(input.source, &head, &failure), PROGRESS_DONE);
  struct claim piece = piece_for(1 << 19);
  ck_assert_int_eq(source_claim(input.source, 1 << 19, 0, &piece, &failure), PROGRESS_DONE);
  packed.data[packed_at[1]] = 0;
  ck_assert(!source_fill(input.source, &piece, &failure));
  ck_assert_ptr_nonnull(strstr(failure.message, "changed"));
  ck_assert_uint_eq(piece.chunk.size, BGZF_BLOCK);
  free(piece.memory);
  input_close(&input);
}
END_TEST

START_TEST(the_end_block_must_be_there) {
  struct bytes cut = {.data = packed.data, .size = packed_at[1]};
  struct reading reading = read_all(_i, cut, options_default(), 1 << 20, 0);
  ck_assert_uint_eq(reading.content.size, BGZF_BLOCK);
  expect_failure(reading, FAILURE_INPUT, "end block is missing");
}
END_TEST

START_TEST(plain_gzip_may_follow) {
  size_t blocks = _i == WAY_DRIP ? 1 : BLOCKS / 2;
  size_t end = plain_at[blocks] + 200000;
  for (int has_end_block = 0; has_end_block < 2; has_end_block++) {
    struct bytes mixed = {0};
    bytes_add(&mixed, packed.data, packed_at[blocks]);
    if (has_end_block) pack_one(&mixed, PACK_BGZF, plain.data, 0);
    pack_one(&mixed, PACK_GZIP, plain.data + plain_at[blocks], 200000);
    expect_content(read_all(_i, mixed, options_default(), 1 << 19, 1), plain.data, end);
    mixed.size--;
    expect_failure(read_all(_i, mixed, options_default(), 999, 1), FAILURE_INPUT, "cut off");
    bytes_free(&mixed);
  }
}
END_TEST

START_TEST(a_virtual_range_is_the_input) {
  struct random random = {test_seed() + _i};
  for (int round = 0; round < (_i == WAY_DRIP ? 4 : 24); round++) {
    size_t blocks[2] = {random_below(&random, BLOCKS), 0};
    blocks[1] = round % 4 == 1 ? blocks[0] : random_between(&random, blocks[0], BLOCKS - 1);
    uint64_t virtual[2];
    size_t position[2];
    for (size_t i = 0; i < 2; i++) {
      size_t size = plain_at[blocks[i] + 1] - plain_at[blocks[i]];
      const size_t places[] = {0, size, random_between(&random, 0, size)};
      size_t within = places[random_below(&random, LENGTH(places))];
      virtual[i] = (uint64_t)packed_at[blocks[i]] << 16 | within;
      position[i] = plain_at[blocks[i]] + within;
    }
    struct reading reading = read_range(_i, virtual[0], virtual[1], round % 3 ? 400000 : 999);
    if (virtual[0] > virtual[1]) {
      expect_failure(reading, FAILURE_USAGE, "--virtual-range");
    } else {
      expect_content(reading, plain.data + position[0], position[1] - position[0]);
    }
  }
  expect_content(read_range(_i, 5, UINT64_MAX, 1 << 20), plain.data + 5, plain.size - 5);
  expect_content(read_range(_i, 0, (uint64_t)packed.size << 16, 1 << 20), plain.data, plain.size);
}
END_TEST

START_TEST(a_virtual_offset_must_lie_in_a_block) {
  const uint64_t ranges[][2] = {
      {1 << 16, UINT64_MAX},
      {0, 1 << 16},
      {0, (uint64_t)(packed_at[BLOCKS - 1] + 1) << 16},
      {BGZF_BLOCK + 1, UINT64_MAX},
      {0, BGZF_BLOCK + 1},
      {(uint64_t)(packed.size + 9) << 16, UINT64_MAX},
  };
  for (size_t i = 0; i < LENGTH(ranges); i++) {
    expect_failure(read_range(_i, ranges[i][0], ranges[i][1], 1 << 20), FAILURE_INPUT,
                   "--virtual-range");
  }
  packed.data[0] = 'x';
  expect_failure(read_range(_i, 0, 1, 64), FAILURE_INPUT, "needs BGZF");
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("bgzf");
  tcase_add_checked_fixture(tests, make_stream, free_stream);
  tcase_add_loop_test(tests, fills_do_the_work_in_parallel, 0, WAY_DRIP);
  tcase_add_test(tests, blocks_that_change_after_their_claim_are_an_error);
  tcase_add_loop_test(tests, the_end_block_must_be_there, 0, WAY_COUNT);
  tcase_add_loop_test(tests, plain_gzip_may_follow, 0, WAY_COUNT);
  tcase_add_loop_test(tests, a_virtual_range_is_the_input, 0, WAY_COUNT);
  tcase_add_loop_test(tests, a_virtual_offset_must_lie_in_a_block, 0, WAY_DRIP);
  Suite *suite = suite_create("BGZF sources");
  suite_add_tcase(suite, tests);
  return suite;
}
