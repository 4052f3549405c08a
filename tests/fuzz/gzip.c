// Fuzzes the CPU's inflater and the GPU's steps against zlib. Blind bytes seldom make a block's
// codes, so the input can also be changes to a sound stream.
#include "tests/fuzz/draw.h"
#include "tests/unit/deflate/compare.h"
#include "tests/unit/deflate/writer.h"
#include "tests/unit/inflation/compare.h"

static struct writer writer;

static size_t stream_from_bytes(const struct draw *draw, bool has_header) {
  static const uint8_t header[] = {31, 139, 8, 0, 0, 0, 0, 0, 0, 3};
  size_t at = has_header ? sizeof header : 0;
  REQUIRE(draw->size <= WRITER_ROOM - at);
  memcpy(writer.packed, header, at);
  if (draw->size > 0) memcpy(writer.packed + at, draw->data, draw->size);
  return at + draw->size;
}

static size_t draw_u16(struct draw *draw) {
  size_t low = draw_byte(draw);
  return low + (size_t)draw_byte(draw) * 256;
}

static size_t stream_from_changes(struct draw *draw) {
  writer_start(&writer, draw_u16(draw));
  unsigned blocks = 1 + draw_byte(draw) % 4;
  size_t size = writer_add_member(&writer, blocks, draw_byte(draw));
  while (draw->size > 0) {
    size_t at = draw_u16(draw) % size;
    uint8_t change = draw_byte(draw);
    writer.packed[at] ^= change;
    if (change == 0) size = at + 1;
  }
  return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct draw draw = {data, size};
  uint8_t mode = draw_byte(&draw);
  struct cuts cuts = {.is_portable = mode & 1};
  cuts.in = draw_byte(&draw);
  cuts.out = (size_t)draw_byte(&draw) * 7;
  size_t packed_size = mode & 2 ? stream_from_changes(&draw) : stream_from_bytes(&draw, mode & 4);
  inflate_compare(writer.packed, packed_size, cuts);
  inflation_compare(&DEVICE_ON_HOST, writer.packed, packed_size, (struct window_sizes){0});
  return 0;
}
