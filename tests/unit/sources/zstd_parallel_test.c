// zstd frames that are decoded side by side must give what the serial reader gives.
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

#include "tests/support/random.h"
#include "tests/unit/sources/pack.h"

enum { FRAME = 20000, FRAMES = 12, SIZE = FRAME * FRAMES, CHUNK = 4 * FRAME + 1000 };

static struct source_options options_parallel(void) {
  struct source_options options = options_default();
  options.most_chunk = 64 << 20;
  return options;
}

// Returns how the reading ended.
static enum failure_kind expect_as_serial(enum way way, struct bytes packed, size_t most,
                                          uint32_t lookahead) {
  struct reading serial = read_all(way, packed, options_default(), most, lookahead);
  struct reading parallel = read_all(way, packed, options_parallel(), most, lookahead);
  enum failure_kind kind = serial.failure.kind;
  ck_assert_uint_eq(serial.head.least_chunk, 0);
  ck_assert_int_eq(parallel.failure.kind, kind);
  if (kind) ck_assert_str_eq(parallel.failure.message, serial.failure.message);
  parallel.failure.kind = FAILURE_NONE;
  expect_content(parallel, serial.content.data, serial.content.size);
  reading_free(&serial);
  return kind;
}

static void add_frame(struct bytes *packed, const uint8_t *data, size_t size,
                      ZSTD_cParameter parameter, int value) {
  ZSTD_CCtx *context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  ZSTD_CCtx_setParameter(context, parameter, value);
  size_t room = ZSTD_compressBound(size);
  uint8_t *frame = malloc(room);
  bytes_add(packed, frame, ZSTD_compress2(context, frame, room, data, size));
  free(frame);
  ZSTD_freeCCtx(context);
}

// Mostly frames that can be deferred, of one block or two, among all kinds that cannot.
static struct bytes pack_mixed(struct bytes plain, struct random *random) {
  struct bytes packed = {0};
  for (size_t at = 0, size; at < plain.size; at += size) {
    uint64_t kind = at == 0 ? UINT64_MAX : random_next(random) % 24;
    size = kind == 0 ? 0 : kind == 1 ? 300 : kind == 2 ? 150000 : FRAME + kind % 24 * 99;
    if (size > plain.size - at) size = plain.size - at;
    if (kind == 3) bytes_add(&packed, "\x50\x2a\x4d\x18\x02\0\0\0ab", 10);
    ZSTD_cParameter parameter = kind == 4   ? ZSTD_c_contentSizeFlag
                                : kind == 5 ? ZSTD_c_checksumFlag
                                            : ZSTD_c_windowLog;
    add_frame(&packed, plain.data + at, size, parameter, kind == 6 ? 12 : 0);
  }
  return packed;
}

START_TEST(the_fill_does_the_decoding) {
  struct bytes plain = bytes_random(SIZE, 0);
  struct bytes packed = pack_stream(PACK_ZSTD, plain, FRAME);
  struct input input;
  struct failure failure;
  input_open(&input, WAY_FILE, packed, options_parallel());
  input_read_to(&input, 0, CHUNK);
  struct claim piece = piece_for(CHUNK);
  const struct chunk *chunk = &piece.chunk;
  ck_assert(source_claim(input.source, CHUNK, 0, &piece, &failure) == PROGRESS_DONE);
  ck_assert(chunk->size > (size_t)3 * FRAME && chunk->data[FRAME] == 0);
  ck_assert(source_fill(input.source, &piece, &failure));
  ck_assert_mem_eq(chunk->data, plain.data + chunk->position, chunk->size);
  free(piece.memory);
  input_close(&input);
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

START_TEST(any_frames_give_their_content_at_any_chunk_size) {
  static const size_t sizes[] = {5000, 65536, CHUNK, 333333, 2 << 20};
  struct random random = {test_seed() + _i};
  struct bytes plain = bytes_random(900000, _i);
  memset(plain.data + 300000, 'a', 200000);
  struct bytes packed = pack_mixed(plain, &random);
  for (size_t i = 0; i < LENGTH(sizes); i++) {
    struct reading reading = read_all(_i, packed, options_parallel(), sizes[i], i % 2 * MARGIN);
    ck_assert_int_eq(reading.head.least_chunk > 0, _i == WAY_FILE || _i == WAY_MEMORY);
    expect_content(reading, plain.data, plain.size);
  }
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

// Flips fall around the frames' edges as often as inside them.
START_TEST(damage_ends_as_in_the_serial_reader) {
  struct random random = {test_seed() + _i};
  struct bytes plain = bytes_random(2 * SIZE, _i);
  struct bytes packed = _i % 2 ? pack_mixed(plain, &random) : pack_stream(PACK_ZSTD, plain, FRAME);
  size_t failures = 0;
  for (size_t edge = 0; edge < packed.size;) {
    size_t size = ZSTD_findFrameCompressedSize(packed.data + edge, packed.size - edge);
    size_t places[] = {random_next(&random) % 14, random_next(&random), size - 1};
    for (size_t i = 0; i < LENGTH(places); i++) {
      size_t at = edge + places[i] % size, most = CHUNK + random_next(&random) % SIZE;
      uint8_t bit = 1 << random_next(&random) % 8;
      // This one could make a block raw. How much of that comes out depends on how reads fall.
      if (bit == 4 && at < edge + 14) bit = 2;
      packed.data[at] ^= bit;
      failures += expect_as_serial(i % 2 ? WAY_FILE : WAY_MEMORY, packed, most, i) != FAILURE_NONE;
      packed.data[at] ^= bit;
    }
    edge += size;
    struct bytes cut = {packed.data, edge - 1 - random_next(&random) % 6, 0};
    ck_assert(expect_as_serial(WAY_FILE, cut, CHUNK, 0) == FAILURE_INPUT);
  }
  ck_assert_uint_gt(failures, FRAMES);
  bytes_add_text(&packed, "junk");
  ck_assert(expect_as_serial(WAY_FILE, packed, CHUNK, 0) == FAILURE_INPUT);
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

// The library takes a frame that ends with an empty block, even if it holds less than it states.
START_TEST(a_size_that_nothing_checks_is_not_trusted) {
  struct bytes plain = bytes_random(SIZE, 0);
  struct bytes half = pack_stream(PACK_ZSTD, plain, FRAME), packed = {0};
  bytes_add(&packed, half.data, half.size);
  bytes_add(&packed, "\x28\xb5\x2f\xfd\x60\x00\x50\x10\0\0a\n\x01\0\0", 15);
  bytes_add(&packed, half.data, half.size);
  expect_as_serial(WAY_FILE, packed, CHUNK, 0);
  expect_as_serial(WAY_FILE, packed, (size_t)4 * SIZE, 0);
  bytes_free(&packed);
  bytes_free(&half);
  bytes_free(&plain);
}
END_TEST

// As a pass does, it goes on to the finish if a fill fails behind the range.
static bool range_holds(struct bytes packed, uint64_t end) {
  struct input input;
  struct failure failure;
  input_open(&input, WAY_FILE, packed, options_parallel());
  input_read_to(&input, 0, CHUNK);
  struct claim piece = piece_for(CHUNK);
  while (piece.chunk.position + piece.chunk.size < end) {
    ck_assert(source_claim(input.source, CHUNK, 0, &piece, &failure) == PROGRESS_DONE);
    source_fill(input.source, &piece, &failure);
  }
  enum progress progress;
  do {
    progress = source_finish(input.source, end, &failure);
  } while (progress == PROGRESS_AGAIN);
  ck_assert(progress == PROGRESS_DONE || strstr(failure.message, "checksum"));
  free(piece.memory);
  input_close(&input);
  return progress == PROGRESS_DONE;
}

START_TEST(a_range_is_checked_to_the_end_of_its_frame_and_no_further) {
  struct bytes plain = bytes_random(SIZE, 0), packed = {0};
  for (int i = 0; i < FRAMES; i++) {
    pack_one(&packed, PACK_ZSTD, plain.data + (size_t)i * FRAME, FRAME);
    if (i == _i) packed.data[packed.size - 1] ^= 1;
  }
  uint64_t start = (uint64_t)_i * FRAME;
  ck_assert(range_holds(packed, start));
  ck_assert(!range_holds(packed, start + 1));
  ck_assert(!range_holds(packed, start + FRAME));
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("zstd_parallel");
  tcase_add_test(tests, the_fill_does_the_decoding);
  tcase_add_loop_test(tests, any_frames_give_their_content_at_any_chunk_size, 0, WAY_DRIP);
  tcase_add_loop_test(tests, damage_ends_as_in_the_serial_reader, 0, 2);
  tcase_add_test(tests, a_size_that_nothing_checks_is_not_trusted);
  tcase_add_loop_test(tests, a_range_is_checked_to_the_end_of_its_frame_and_no_further, 0, FRAMES);
  Suite *suite = suite_create("zstd frames side by side");
  suite_add_tcase(suite, tests);
  return suite;
}
