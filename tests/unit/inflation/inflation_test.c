// The GPU's inflater takes only what zlib does, gives zlib's bytes, and takes all of usual gzip.
// CK_RUN_CASE is "host" or "cuda".
#include <string.h>

#include "kernels/engine.h"
#include "tests/support/test.h"
#include "tests/unit/deflate/recipes.h"
#include "tests/unit/inflation/compare.h"

static struct writer writer;
static struct offloader device;

static uint8_t *gpu_allocate(void *lane, size_t size) {
  (void)lane;
  struct failure failure;
  return inflation_allocate(0, size, &failure);
}

static void gpu_free(void *lane, uint8_t *memory, size_t size) {
  (void)lane;
  (void)size;
  inflation_free(0, memory);
}

static bool gpu_copy(void *lane, void *to, const void *from, size_t size, struct failure *failure) {
  return lane_copy(lane, to, from, size, failure);
}

static bool gpu_inflate(void *lane, struct inflation *inflation, struct failure *failure) {
  (void)lane;
  if (!inflation_run(0, inflation, failure)) ck_abort_msg("%s", failure->message);
  return true;
}

static size_t below(size_t bound) {
  return random_below(&writer.random, bound);
}

static void start(unsigned variant) {
  writer_start(&writer, test_seed() << 32 | variant);
}

static struct coverage compare(size_t size, struct window_sizes sizes) {
  return inflation_compare(&device, writer.packed, size, sizes);
}

static struct window_sizes random_sizes(void) {
  return (struct window_sizes){below(2) * (1 + below(200000)),
                               .room = below(2) * (1 + below(400000))};
}

static void expect_one_call(size_t size) {
  struct coverage coverage = compare(size, (struct window_sizes){0});
  ck_assert_msg(coverage.has_ended && coverage.calls == 1, "%zu calls", coverage.calls);
}

static void what_zlib_writes_is_read(void) {
  enum { SIZE = 700000 };
  for (unsigned i = 0; i < RECIPE_COUNT; i++) {
    start(i);
    bool is_dense = RECIPES[i].flush_every > 0 && RECIPES[i].flush_every < 1000;
    size_t content_size = is_dense ? SIZE / 20 : SIZE;
    writer_fill_content(&writer, content_size);
    size_t size = writer_pack(&writer, RECIPES[i], content_size);
    ck_assert_uint_gt(compare(size, (struct window_sizes){0}).made, content_size / 2);
    compare(size, random_sizes());
  }
}

// Each block then refers to the one before it, through all groups.
static void a_long_member_takes_one_call(void) {
  enum { PERIOD = 32000 };
  start(0);
  random_fill(&writer.random, writer.content, WRITER_ROOM, "eeettaoin  \n", 12);
  for (size_t at = PERIOD; at < WRITER_ROOM; at++) {
    if (at % PERIOD < PERIOD / 2) writer.content[at] = writer.content[at - PERIOD];
  }
  for (int memory_level = 3; memory_level <= 9; memory_level += 6) {
    struct gzip_recipe recipe = {.level = 6, .memory_level = memory_level};
    expect_one_call(writer_pack(&writer, recipe, WRITER_ROOM));
  }
}

static void many_members_take_one_call(void) {
  static uint8_t members[WRITER_ROOM];
  size_t size = 0;
  for (unsigned i = 0; i < 200; i++) {
    start(i);
    size_t content_size = below(3) ? below(20000) : below(3);
    writer_fill_content(&writer, content_size);
    size_t member_size = writer_pack(&writer, RECIPES[below(4) ? RECIPE_USUAL : 0], content_size);
    memcpy(members + size, writer.packed, member_size);
    size += member_size;
  }
  memcpy(writer.packed, members, size);
  expect_one_call(size);
  compare(size, random_sizes());
}

// Appends the writer's content as a block of BGZF, and returns the new end.
static uint8_t *put_bgzf_block(uint8_t *at, struct gzip_recipe recipe, size_t content_size) {
  enum { PLAIN_HEADER_SIZE = 10 };
  uint8_t header[] = {31, 139, 8, 4, 0, 0, 0, 0, 0, 255, 6, 0, 'B', 'C', 2, 0, 0, 0};
  size_t size = writer_pack(&writer, recipe, content_size) - PLAIN_HEADER_SIZE;
  header[sizeof header - 2] = (uint8_t)(sizeof header + size - 1);
  header[sizeof header - 1] = (uint8_t)((sizeof header + size - 1) >> 8);
  return mempcpy(mempcpy(at, header, sizeof header), writer.packed + PLAIN_HEADER_SIZE, size);
}

// The last block but one stores others, so their signatures are there to mislead.
static void bgzf_is_found_by_its_signatures(void) {
  enum { MOST_CONTENT = 60000 };
  static uint8_t blocks[WRITER_ROOM];
  uint8_t *end = blocks;
  size_t all = 0;
  for (unsigned i = 0; i < 100; i++) {
    start(i);
    size_t content_size = below(3) ? below(MOST_CONTENT) : below(3);
    writer_fill_content(&writer, content_size);
    end = put_bgzf_block(end, RECIPES[below(4) ? RECIPE_USUAL : 0], content_size);
    all += content_size;
  }
  memcpy(writer.content, blocks, MOST_CONTENT);
  end = put_bgzf_block(put_bgzf_block(end, RECIPES[0], MOST_CONTENT), RECIPES[RECIPE_USUAL], 0);
  struct window_sizes sizes = {.is_bgzf = true};
  struct coverage coverage = inflation_compare(&device, blocks, end - blocks, sizes);
  ck_assert_uint_ge(coverage.made, all);
  ck_assert_uint_lt(coverage.calls, 10);
  sizes.input = sizes.room = 150000;
  ck_assert_uint_ge(inflation_compare(&device, blocks, end - blocks, sizes).made, all);
}

static void stored_data_that_looks_like_deflate_misleads_nothing(void) {
  enum { SIZE = 400000 };
  start(0);
  writer_fill_content(&writer, SIZE);
  size_t size = writer_pack(&writer, RECIPES[1], SIZE);
  memcpy(writer.content, writer.packed, size);
  compare(writer_pack(&writer, RECIPES[0], size), (struct window_sizes){0});
}

static void the_highest_ratio_stays_in_its_room(void) {
  memset(writer.content, 'x', WRITER_ROOM);
  size_t size = writer_pack(&writer, RECIPES[1], WRITER_ROOM);
  compare(size, (struct window_sizes){0});
  compare(size, (struct window_sizes){.room = 100000});
}

static void odd_streams_are_read(void) {
  static const struct {
    unsigned streams, members, blocks, most_symbols;
  } shapes[] = {{10, 30, 1, 5}, {2, 1, 200, 2}, {30, 2, 12, 3000}, {6, 1, 3, 70000}};
  for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
    size_t made = 0;
    for (unsigned stream = 0; stream < shapes[shape].streams; stream++) {
      start(stream);
      size_t size = 0;
      for (unsigned i = 0; i < shapes[shape].members; i++)
        size = writer_add_member(&writer, shapes[shape].blocks, shapes[shape].most_symbols);
      made += compare(size, random_sizes()).made;
    }
    ck_assert_uint_gt(made, 0);
  }
}

// Deflate64 has such matches. Their bytes are there and their CRC holds, but zlib refuses them.
static void a_match_past_the_window_is_never_taken(void) {
  static const unsigned distances[] = {32768, 32769, 49152, 49153, 65535};
  for (unsigned i = 0; i < sizeof distances / sizeof *distances; i++) {
    for (unsigned literals = 0; literals < 10000; literals = 20 * literals + 1) {
      start(i);
      size_t size = writer_add_far_match(&writer, literals, distances[i]);
      struct coverage coverage = compare(size, (struct window_sizes){0});
      ck_assert_uint_eq(coverage.made, distances[i] > 32768 ? 65535 : 65535 + literals + 3);
    }
  }
}

static void damage_is_never_taken(void) {
  for (unsigned copy = 0; copy < 2000; copy++) {
    start(copy);
    size_t content_size = copy % 100 > 1 ? 2000 : 120000, size;
    if (copy % 2) {
      size = writer_add_member(&writer, 1 + copy % 3, content_size / 20);
    } else {
      writer_fill_content(&writer, content_size);
      size = writer_pack(&writer, RECIPES[copy / 6 % (RECIPE_COUNT - 2)], content_size);
    }
    size_t at = writer_damage(&writer, size);
    compare(below(4) ? size : at + 1, (struct window_sizes){0});
  }
}

static void (*const CHECKS[])(void) = {
    what_zlib_writes_is_read,
    a_long_member_takes_one_call,
    many_members_take_one_call,
    bgzf_is_found_by_its_signatures,
    stored_data_that_looks_like_deflate_misleads_nothing,
    the_highest_ratio_stays_in_its_room,
    odd_streams_are_read,
    a_match_past_the_window_is_never_taken,
    damage_is_never_taken,
};

START_TEST(the_steps_hold_on_the_host) {
  device = DEVICE_ON_HOST;
  CHECKS[_i]();
}
END_TEST

START_TEST(the_kernels_hold) {
  struct failure failure;
  struct engine *engine = engine_open_cuda(0, &failure);
  if (!engine) SKIP(failure.message);
  struct lane *lane = lane_open(engine, 0, &failure);
  ck_assert_msg(lane, "%s", failure.message);
  device = (struct offloader){gpu_allocate, gpu_free, gpu_copy, gpu_inflate, .context = lane};
  CHECKS[_i]();
  lane_close(lane);
  engine_close(engine);
}
END_TEST

Suite *test_suite(void) {
  Suite *suite = suite_create("the GPU's inflater");
  TCase *host = tcase_create("host"), *cuda = tcase_create("cuda");
  tcase_add_loop_test(host, the_steps_hold_on_the_host, 0, sizeof CHECKS / sizeof *CHECKS);
  tcase_add_loop_test(cuda, the_kernels_hold, 0, sizeof CHECKS / sizeof *CHECKS);
  suite_add_tcase(suite, host);
  suite_add_tcase(suite, cuda);
  return suite;
}
