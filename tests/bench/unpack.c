// What other libraries make of the packed files, for comparison.
#include <libdeflate.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <zlib.h>

#include "tests/bench/packed.h"

struct inflating {
  const struct input *packed;
  size_t *parts;  // where each begins
  atomic_size_t inflated;
};

static size_t member_size(const uint8_t *member) {
  return (member[BGZF_SIZE_OFFSET] | member[BGZF_SIZE_OFFSET + 1] << 8) + 1;
}

static void part_inflate(void *context, size_t i) {
  struct inflating *inflating = context;
  struct libdeflate_decompressor *inflater = must_have(libdeflate_alloc_decompressor());
  uint8_t content[BGZF_CONTENT_SIZE];
  for (size_t at = inflating->parts[i], size; at < inflating->parts[i + 1]; at += size) {
    const uint8_t *member = inflating->packed->data + at;
    size_t got;
    size = member_size(member);
    if (libdeflate_gzip_decompress(inflater, member, size, content, sizeof content, &got)) break;
    inflating->inflated += got;
  }
  libdeflate_free_decompressor(inflater);
}

size_t bgzf_inflate_all(const struct input *packed) {
  enum { PART_SIZE = 1 << 20 };
  size_t *parts = must_have(calloc(packed->size / PART_SIZE + 2, sizeof *parts));
  size_t count = 0;
  for (size_t at = 0; at < packed->size;) {
    at += member_size(packed->data + at);
    if (at - parts[count] >= PART_SIZE || at == packed->size) parts[++count] = at;
  }
  struct inflating inflating = {.packed = packed, .parts = parts};
  parallel_for(count, part_inflate, &inflating);
  free(parts);
  return inflating.inflated;
}

size_t gzip_inflate_with_zlib(const struct input *packed) {
  enum { GZIP_WRAPPER = 16 };
  uint8_t content[64 << 10];
  z_stream zlib = {.next_in = packed->data, .avail_in = packed->size};
  int result = inflateInit2(&zlib, MAX_WBITS + GZIP_WRAPPER);
  while (result == Z_OK) {
    zlib.next_out = content;
    zlib.avail_out = sizeof content;
    result = inflate(&zlib, Z_NO_FLUSH);
  }
  size_t size = result == Z_STREAM_END ? zlib.total_out : 0;
  inflateEnd(&zlib);
  return size;
}
