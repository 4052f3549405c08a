// A source whose gzip a device inflates gives what its reader gives alone, failures too.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/deflate/recipes.h"
#include "tests/unit/sources/pack.h"

enum { SIZE = 3000000, LOOKAHEAD = 40 };

static struct writer writer;

static size_t below(size_t bound) {
  return random_below(&writer.random, bound);
}

static struct bytes packed_of(enum packing packing, size_t size, size_t member_size) {
  struct bytes plain = bytes_random(size, member_size);
  struct bytes packed = pack_stream(packing, plain, member_size);
  bytes_free(&plain);
  return packed;
}

static void add_packed(struct bytes *all, struct bytes more) {
  bytes_add(all, more.data, more.size);
  bytes_free(&more);
}

static void add_recipe(struct bytes *packed, struct gzip_recipe recipe, size_t size) {
  writer_fill_content(&writer, size);
  bytes_add(packed, writer.packed, writer_pack(&writer, recipe, size));
}

// Returns the percentage of the content that lay on the device.
static size_t compare_at(struct bytes packed, struct source_options options, size_t most) {
  struct reading right = read_all(WAY_FILE, packed, options, most, LOOKAHEAD);
  struct reading given = read_all(WAY_OFFLOADED, packed, options, most, LOOKAHEAD);
  ck_assert_int_eq(given.failure.kind, right.failure.kind);
  if (right.failure.kind) ck_assert_str_eq(given.failure.message, right.failure.message);
  ck_assert_uint_eq(given.content.size, right.content.size);
  ck_assert(!right.content.size ||
            !memcmp(given.content.data, right.content.data, right.content.size));
  size_t percent = 100 * given.offloaded / (given.content.size + 1);
  reading_free(&right);
  reading_free(&given);
  return percent;
}

static size_t compare(struct bytes packed, struct source_options options) {
  static const size_t sizes[] = {4099, 32 << 10, 200 << 10};
  return compare_at(packed, options, sizes[below(LENGTH(sizes))]);
}

static const struct {
  enum packing packing;
  size_t member_size;
} SHAPES[] = {{PACK_GZIP, SIZE}, {PACK_GZIP, 7000}, {PACK_BGZF, BGZF_BLOCK}, {PACK_BGZF, 3000}};

START_TEST(the_device_does_nearly_all_of_a_usual_file) {
  writer_start(&writer, test_seed());
  struct bytes packed = packed_of(SHAPES[_i].packing, SIZE, SHAPES[_i].member_size);
  struct source_options options = options_default();
  ck_assert_uint_ge(compare(packed, options), 98);
  options.skip_lines = 90000;  // further than the first calls reach
  ck_assert_uint_ge(compare(packed, options), 97);
  bytes_free(&packed);
}
END_TEST

START_TEST(a_crowded_device_does_with_less_memory) {
  static const struct device_habits habits[] = {
      {.refusals = 1}, {.refusals = 3}, {.share = 900000}};
  writer_start(&writer, test_seed());
  struct bytes packed = packed_of(PACK_GZIP, SIZE, SIZE);
  device_habits = habits[_i];
  ck_assert_uint_ge(compare_at(packed, options_default(), 200 << 10), 98);
  device_habits = (struct device_habits){0};
  bytes_free(&packed);
}
END_TEST

// The slab fills long before its input is used up, and then the other way round.
START_TEST(the_ratio_may_change_from_slab_to_slab) {
  writer_start(&writer, test_seed() + _i);
  struct bytes plain = bytes_random(2 * (size_t)SIZE, _i);
  random_fill(&writer.random, plain.data, plain.size, "0123456789abcdefghijklmnopqrstuvwxyz\n", 37);
  for (int i = 0; i < 4; i++) {
    uint8_t *dull = plain.data + below(plain.size - SIZE / 3);
    for (size_t at = 1000; at < SIZE / 3; at++) dull[at] = dull[at % 40 ? at - 1000 : at];
  }
  struct bytes packed = pack_stream(PACK_BGZF, plain, BGZF_BLOCK);
  device_habits.refusals = _i % 2;
  ck_assert_uint_ge(compare_at(packed, options_default(), 32 << 10), 98);
  device_habits = (struct device_habits){0};
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

struct filling {
  struct source *source;
  struct claim claim;
  const uint8_t *plain;
  pthread_t thread;
};

static void *fill_and_compare(void *argument) {
  struct filling *filling = argument;
  const struct chunk *chunk = &filling->claim.chunk;
  struct failure failure;
  bool is_right = source_fill(filling->source, &filling->claim, &failure) &&
                  memcmp(chunk->data, filling->plain + chunk->position, chunk->size) == 0;
  free(filling->claim.memory);
  return is_right ? argument : NULL;
}

static void fillings_join(struct filling *fillings, size_t count) {
  for (size_t i = 0; i < count; i++) {
    void *result = NULL;
    pthread_join(fillings[i].thread, &result);
    ck_assert_ptr_nonnull(result);
  }
}

// As in a pass: each chunk has a thread, and a claim waits for those only if it is told to.
START_TEST(a_slab_is_read_while_the_next_is_made) {
  enum { MOST = 32 << 10, MOST_THREADS = 64 };
  static struct filling fillings[MOST_THREADS];
  struct bytes plain = bytes_random(SIZE, 0), packed = pack_stream(PACK_GZIP, plain, SIZE);
  struct input input;
  input_open(&input, WAY_OFFLOADED, packed, options_default());
  uint64_t likely_size = 0, at = input_read_head(&input)->begin;
  for (size_t count = 0; at < SIZE;) {
    struct filling *filling = &fillings[count++];
    *filling = (struct filling){input.source, piece_for(MOST), .plain = plain.data};
    filling->claim.most_on_device = MOST;
    struct failure failure;
    while (source_claim(input.source, MOST, 0, &filling->claim, &failure) == PROGRESS_AGAIN)
      continue;
    at += filling->claim.chunk.size;
    if (at < SIZE / 2) likely_size = filling->claim.likely_size;
    bool waits = filling->claim.drains || count == MOST_THREADS || at == SIZE;
    ck_assert_int_eq(pthread_create(&filling->thread, NULL, fill_and_compare, filling), 0);
    if (waits) fillings_join(fillings, count);
    if (waits) count = 0;
  }
  ck_assert(likely_size > SIZE - SIZE / 50 && likely_size < SIZE + SIZE / 50);
  input_close(&input);
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

START_TEST(a_dull_start_does_not_inflate_the_likely_size) {
  enum { MOST = 32 << 10 };
  struct bytes plain = bytes_random(SIZE, 0);
  memset(plain.data, 'a', SIZE / 2);
  struct bytes packed = pack_stream(PACK_GZIP, plain, SIZE);
  struct input input;
  input_open(&input, _i ? WAY_OFFLOADED : WAY_FILE, packed, options_default());
  struct claim claim = piece_for(MOST);
  claim.most_on_device = MOST;
  struct failure failure;
  for (uint64_t at = input_read_head(&input)->begin; at < SIZE;) {
    if (source_claim(input.source, MOST, 0, &claim, &failure) == PROGRESS_AGAIN) continue;
    ck_assert(source_fill(input.source, &claim, &failure));
    at += claim.chunk.size;
    ck_assert(claim.likely_size >= at && claim.likely_size <= 2 * (uint64_t)SIZE);
  }
  input_close(&input);
  free(claim.memory);
  bytes_free(&packed);
  bytes_free(&plain);
}
END_TEST

START_TEST(what_zlib_writes_is_read) {
  writer_start(&writer, test_seed() + _i);
  struct bytes packed = {0};
  add_recipe(&packed, RECIPES[_i], SIZE / 5);
  compare(packed, options_default());
  bytes_free(&packed);
}
END_TEST

// In a member, whose stored blocks hold false starts; and between members.
START_TEST(the_device_takes_over_again_behind_what_it_left) {
  writer_start(&writer, test_seed());
  struct bytes packed = {0}, inner = packed_of(PACK_GZIP, SIZE / 10, 9000);
  random_fill(&writer.random, writer.content, WRITER_ROOM, "abcdefghij \n", 12);
  memcpy(writer.content + SIZE / 10, inner.data, inner.size);
  bytes_add(&packed, writer.packed, writer_pack(&writer, RECIPES[1], SIZE));
  ck_assert_uint_ge(compare(packed, options_default()), 40);

  packed.size = 0;
  writer_start(&writer, test_seed());
  size_t size = 0;
  for (int i = 0; i < 6; i++) size = writer_add_member(&writer, 4, 2000);
  bytes_add(&packed, writer.packed, size);
  add_packed(&packed, packed_of(PACK_GZIP, SIZE, 50000));
  ck_assert_uint_ge(compare(packed, options_default()), 40);
  bytes_free(&packed);
  bytes_free(&inner);
}
END_TEST

START_TEST(what_follows_the_members_gets_the_reader_s_verdict) {
  writer_start(&writer, test_seed());
  for (int ending = 0; ending < 5; ending++) {
    struct bytes packed = packed_of(SHAPES[_i].packing, SIZE / 10, SHAPES[_i].member_size);
    if (ending == 0) bytes_add(&packed, "\0\0\0", 3);
    if (ending == 1) bytes_add_text(&packed, "junk");
    if (ending == 2) packed.size -= BGZF_END_SIZE;
    if (ending >= 3)
      add_packed(&packed, packed_of(ending == 3 ? PACK_GZIP : PACK_BGZF, 300000, 50000));
    ck_assert_uint_gt(compare(packed, options_default()), 0);
    bytes_free(&packed);
  }
}
END_TEST

// Half of it is near a member's start, since few bytes are headers and trailers.
START_TEST(damage_gets_the_reader_s_verdict) {
  enum { NEAR = 26, TRAILER = 8 };
  writer_start(&writer, test_seed() + _i);
  struct bytes sound = packed_of(SHAPES[_i].packing, SIZE / 15, SHAPES[_i].member_size);
  for (int copy = 0; copy < 60; copy++) {
    struct bytes packed = {0};
    bytes_add(&packed, sound.data, sound.size);
    size_t at = TRAILER + below(packed.size - TRAILER);
    const uint8_t *header = memmem(packed.data + at, packed.size - at, "\x1f\x8b\x08", 3);
    if (copy % 2)
      at = (header ? (size_t)(header - packed.data) : packed.size) - TRAILER +
           below(header ? NEAR : TRAILER);
    packed.data[at] ^= 1 << below(8);
    if (below(5) == 0) packed.size = at;
    compare(packed, options_default());
    bytes_free(&packed);
  }
  bytes_free(&sound);
}
END_TEST

START_TEST(a_range_reads_on_to_its_checksum) {
  struct bytes packed = packed_of(PACK_GZIP, SIZE, _i ? SIZE / 2 : SIZE);
  packed.data[packed.size - 5] ^= 1;
  struct input input;
  struct failure failure;
  input_open(&input, WAY_OFFLOADED, packed, options_default());
  input_read_to(&input, SIZE / 2 - 100, 32 << 10);
  ck_assert_uint_gt(input.on_device, 0);
  ck_assert_int_eq(input_finish(&input, &failure), _i);
  if (_i == 0) ck_assert_ptr_nonnull(strstr(failure.message, "checksum"));
  input_close(&input);
  bytes_free(&packed);
}
END_TEST

Suite *test_suite(void) {
  TCase *tests = tcase_create("offload");
  tcase_add_loop_test(tests, the_device_does_nearly_all_of_a_usual_file, 0, LENGTH(SHAPES));
  tcase_add_loop_test(tests, a_crowded_device_does_with_less_memory, 0, 3);
  tcase_add_loop_test(tests, the_ratio_may_change_from_slab_to_slab, 0, 4);
  tcase_add_test(tests, a_slab_is_read_while_the_next_is_made);
  tcase_add_loop_test(tests, a_dull_start_does_not_inflate_the_likely_size, 0, 2);
  tcase_add_loop_test(tests, what_zlib_writes_is_read, 0, RECIPE_COUNT);
  tcase_add_test(tests, the_device_takes_over_again_behind_what_it_left);
  tcase_add_loop_test(tests, what_follows_the_members_gets_the_reader_s_verdict, 0, LENGTH(SHAPES));
  tcase_add_loop_test(tests, damage_gets_the_reader_s_verdict, 0, LENGTH(SHAPES));
  tcase_add_loop_test(tests, a_range_reads_on_to_its_checksum, 0, 2);
  Suite *suite = suite_create("offloaded gzip");
  suite_add_tcase(suite, tests);
  return suite;
}
