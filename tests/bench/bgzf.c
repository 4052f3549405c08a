// BGZF is gzip members of at most 64 KiB that state their own size, and an empty one at the end.
#include "tests/bench/bgzf.h"

#include <endian.h>
#include <libdeflate.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/bench/measure.h"

// The fastest level, because a higher one makes the benchmark wait and inflates no slower.
enum { LEVEL = 1, MEMBER_INPUT = 65280, MEMBER_ROOM = 65536, MEMBERS_IN_PART = 256 };
enum { PART_INPUT = MEMBER_INPUT * MEMBERS_IN_PART };

static const uint8_t HEADER[] = {31, 139, 8, 4, 0, 0, 0, 0, 0, 255, 6, 0, 'B', 'C', 2, 0};
static const uint8_t END_REST[] = {27, 0, 3, 0, 0, 0, 0, 0, 0, 0, 0, 0};

struct part {
  uint8_t *data;
  size_t size, position;
};

struct packing {
  const struct input *input;
  struct input *packed;
  struct part *parts;
};

static uint8_t *member_write(struct libdeflate_compressor *compressor, const uint8_t *data,
                             size_t size, uint8_t *out) {
  uint32_t trailer[] = {htole32(libdeflate_crc32(0, data, size)), htole32(size)};
  size_t framing = sizeof HEADER + sizeof(uint16_t) + sizeof trailer;
  out = mempcpy(out, HEADER, sizeof HEADER);
  size_t deflated = libdeflate_deflate_compress(compressor, data, size, out + sizeof(uint16_t),
                                                MEMBER_ROOM - framing);
  uint16_t last = htole16(framing + deflated - 1);
  out = mempcpy(out, &last, sizeof last);
  return mempcpy(out + deflated, trailer, sizeof trailer);
}

static void part_compress(void *context, size_t i) {
  const struct packing *packing = context;
  struct libdeflate_compressor *compressor = must_have(libdeflate_alloc_compressor(LEVEL));
  struct part *part = &packing->parts[i];
  uint8_t *out = part->data = must_have(malloc(MEMBER_ROOM * MEMBERS_IN_PART));
  size_t end = size_min((i + 1) * PART_INPUT, packing->input->size);
  for (size_t at = i * PART_INPUT; at < end; at += MEMBER_INPUT) {
    out =
        member_write(compressor, packing->input->data + at, size_min(MEMBER_INPUT, end - at), out);
  }
  part->size = out - part->data;
  libdeflate_free_compressor(compressor);
}

static void part_store(void *context, size_t i) {
  const struct packing *packing = context;
  const struct part *part = &packing->parts[i];
  memcpy(packing->packed->data + part->position, part->data, part->size);
}

bool bgzf_pack(const struct input *input, const char *directory, struct input *packed,
               struct failure *failure) {
  size_t count = pieces_in(input->size, PART_INPUT), size = 0;
  struct packing packing = {input, packed, must_have(calloc(count, sizeof *packing.parts))};
  parallel_for(count, part_compress, &packing);
  for (size_t i = 0; i < count; i++) {
    packing.parts[i].position = size;
    size += packing.parts[i].size;
  }
  bool ok = input_open_file(packed, size + sizeof HEADER + sizeof END_REST, directory, failure);
  if (ok) {
    parallel_for(count, part_store, &packing);
    memcpy(mempcpy(packed->data + size, HEADER, sizeof HEADER), END_REST, sizeof END_REST);
    fsync(packed->fd);
  }
  for (size_t i = 0; i < count; i++) free(packing.parts[i].data);
  free(packing.parts);
  return ok;
}

struct inflating {
  const struct input *packed;
  size_t *parts;  // where each begins
  atomic_size_t inflated;
};

static size_t member_size(const uint8_t *member) {
  return (member[sizeof HEADER] | member[sizeof HEADER + 1] << 8) + 1;
}

static void part_inflate(void *context, size_t i) {
  struct inflating *inflating = context;
  struct libdeflate_decompressor *inflater = must_have(libdeflate_alloc_decompressor());
  uint8_t content[MEMBER_INPUT];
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
