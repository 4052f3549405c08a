#include "tests/unit/deflate/compare.h"

#include <stdio.h>
#define ZLIB_CONST
#include <zlib.h>

#include "daemon/base/basics.h"
#include "tests/support/guarded.h"

enum { MOST_STEP = 64 * 1024, MOST_HELD = 2 * MOST_STEP };

static const char *const zlib_messages[INFLATE_STATUS_COUNT] = {
    [INFLATE_BAD_MAGIC] = "incorrect header check",
    [INFLATE_BAD_METHOD] = "unknown compression method",
    [INFLATE_BAD_FLAGS] = "unknown header flags set",
    [INFLATE_BAD_HEADER_CRC] = "header crc mismatch",
    [INFLATE_BAD_BLOCK_TYPE] = "invalid block type",
    [INFLATE_BAD_STORED_SIZE] = "invalid stored block lengths",
    [INFLATE_TOO_MANY_SYMBOLS] = "too many length or distance symbols",
    [INFLATE_BAD_PRECODE] = "invalid code lengths set",
    [INFLATE_BAD_REPEAT] = "invalid bit length repeat",
    [INFLATE_NO_END_OF_BLOCK] = "invalid code -- missing end-of-block",
    [INFLATE_BAD_LITLEN_CODE] = "invalid literal/lengths set",
    [INFLATE_BAD_DISTANCE_CODE] = "invalid distances set",
    [INFLATE_BAD_LITLEN] = "invalid literal/length code",
    [INFLATE_BAD_DISTANCE] = "invalid distance code",
    [INFLATE_TOO_FAR_BACK] = "invalid distance too far back",
    [INFLATE_BAD_CRC] = "incorrect data check",
    [INFLATE_BAD_SIZE] = "incorrect length check",
};

struct comparison {
  const uint8_t *data;
  size_t size;
  struct cuts cuts;
  size_t used, offered, made;
  z_stream zlib;
  int zlib_result;
};

// Kept for the life of the process, since mapping them costs more than most comparisons.
static struct member *member;
static uint8_t *in_end, *out_end;

static void map_once(void) {
  if (member) return;
  member = (struct member *)guarded_allocate(sizeof *member, GUARD_AFTER);
  in_end = guarded_allocate(MOST_HELD, GUARD_AFTER) + MOST_HELD;
  out_end = guarded_allocate(MOST_STEP, GUARD_AFTER) + MOST_STEP;
}

static void require(const struct comparison *comparison, bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "%s, at byte %zu of %zu and after %zu of output; zlib says %d, %s\n", what,
          comparison->used, comparison->size, comparison->made, comparison->zlib_result,
          comparison->zlib.msg ? comparison->zlib.msg : "no message");
  abort();
}

static uint8_t expected[MOST_STEP];

// Says how many bytes zlib put in `expected`.
static size_t zlib_read(struct comparison *comparison, size_t room) {
  z_stream *zlib = &comparison->zlib;
  zlib->next_out = expected;
  zlib->avail_out = (uInt)room;
  if (comparison->zlib_result == Z_OK) comparison->zlib_result = inflate(zlib, Z_NO_FLUSH);
  return room - zlib->avail_out;
}

static size_t next_cut(size_t done, size_t first, size_t later) {
  size_t size = done < first ? first - done : later;
  return size ? smaller(size, MOST_STEP) : MOST_STEP;
}

static void offer_more(struct comparison *comparison) {
  size_t more = next_cut(comparison->offered, comparison->cuts.first_in, comparison->cuts.in);
  comparison->offered = smaller(comparison->offered + more, comparison->size);
  size_t held = comparison->offered - comparison->used;
  require(comparison, held <= MOST_HELD, "input piles up");
  memcpy(in_end - held, comparison->data + comparison->used, held);
}

static enum inflate_status compare_step(struct comparison *comparison) {
  size_t held = comparison->offered - comparison->used;
  size_t room = next_cut(comparison->made, comparison->cuts.first_out, comparison->cuts.out);
  struct inflate_io io = {in_end - held, held, out_end - room, room};
  enum inflate_status status = member_step(member, &io);

  size_t made = room - io.room;
  require(comparison, made == 0 || zlib_read(comparison, made) == made, "extra output");
  require(comparison, memcmp(out_end - room, expected, made) == 0, "wrong output");
  comparison->used += held - io.in_size;
  comparison->made += made;
  return status;
}

static void compare_verdict(struct comparison *comparison, enum inflate_status status) {
  require(comparison, zlib_read(comparison, 1) == 0, "missing output");
  int result = comparison->zlib_result;
  if (status == INFLATE_ENDED) {
    size_t used = comparison->size - comparison->zlib.avail_in;
    require(comparison, result == Z_STREAM_END && used == comparison->used, "the member ended");
  } else if (status == INFLATE_NEEDS_INPUT) {
    require(comparison, result == Z_OK || result == Z_BUF_ERROR, "the member is cut off");
  } else {
    require(comparison,
            result == Z_DATA_ERROR && strcmp(comparison->zlib.msg, zlib_messages[status]) == 0,
            inflate_damage(status));
  }
}

static enum inflate_status compare_member(struct comparison *comparison) {
  member_start(member);
  comparison->zlib_result = inflateReset(&comparison->zlib);
  enum inflate_status status;
  while ((status = compare_step(comparison)) == INFLATE_OK ||
         (status == INFLATE_NEEDS_INPUT && comparison->offered < comparison->size)) {
    if (status == INFLATE_NEEDS_INPUT) offer_more(comparison);
  }
  compare_verdict(comparison, status);
  return status;
}

enum inflate_status inflate_compare(const uint8_t *data, size_t size, struct cuts cuts) {
  enum { GZIP_WRAPPER = 16 };
  map_once();
  memset(member, 0xa5, sizeof *member);  // so that no byte is right by being left over
  member_init(member);
  if (cuts.is_portable) member->inflater.tables.uses_bmi2 = false;
  struct comparison comparison = {
      .data = data, .size = size, .cuts = cuts, .zlib = {.next_in = data, .avail_in = (uInt)size}};
  if (inflateInit2(&comparison.zlib, MAX_WBITS + GZIP_WRAPPER) != Z_OK) abort();
  enum inflate_status status;
  do {
    status = compare_member(&comparison);
  } while (status == INFLATE_ENDED && comparison.used < size);
  inflateEnd(&comparison.zlib);
  return status;
}
