// Writers of each compressed format.
#include "tests/unit/sources/pack.h"

#include <bzlib.h>
#include <libdeflate.h>
#include <lzma.h>
#include <stdlib.h>
#include <zstd.h>

const char *const packing_names[PACK_COUNT] = {"gzip", "zstd", "xz", "bzip2", "bgzf"};
const size_t packing_signature_sizes[PACK_COUNT] = {2, 4, 6, 10, 4};

static void add_number(struct bytes *bytes, uint64_t number, size_t width) {
  for (size_t i = 0; i < width; i++) bytes_add(bytes, &(uint8_t){number >> 8 * i}, 1);
}

static void pack_deflated(struct bytes *packed, bool bgzf, const uint8_t *data, size_t size) {
  struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
  size_t room = libdeflate_deflate_compress_bound(compressor, size);
  uint8_t *body = malloc(room);
  size_t body_size = libdeflate_deflate_compress(compressor, data, size, body, room);
  if (bgzf) {
    bytes_add(packed, "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0", 16);
    add_number(packed, body_size + 25, 2);
  } else {
    bytes_add(packed, "\x1f\x8b\x08\x08\0\0\0\0\0\x03name", 15);
  }
  bytes_add(packed, body, body_size);
  add_number(packed, libdeflate_crc32(0, data, size), 4);
  add_number(packed, size, 4);
  free(body);
  libdeflate_free_compressor(compressor);
}

static void pack_frame(struct bytes *packed, const uint8_t *data, size_t size) {
  ZSTD_CCtx *context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  size_t room = ZSTD_compressBound(size);
  uint8_t *frame = malloc(room);
  bytes_add(packed, frame, ZSTD_compress2(context, frame, room, data, size));
  free(frame);
  ZSTD_freeCCtx(context);
}

// In one block that states no size, with a dictionary of 256 KiB.
static void pack_xz(struct bytes *packed, const uint8_t *data, size_t size) {
  size_t room = 2 * size + 1024;
  uint8_t *made = malloc(room);
  lzma_stream encoder = {.next_in = data, .avail_in = size, .next_out = made, .avail_out = room};
  if (lzma_easy_encoder(&encoder, 0, LZMA_CHECK_CRC64) != LZMA_OK) abort();
  if (lzma_code(&encoder, LZMA_FINISH) != LZMA_STREAM_END) abort();
  bytes_add(packed, made, room - encoder.avail_out);
  lzma_end(&encoder);
  free(made);
}

// In blocks of 400 kB.
static void pack_bzip2(struct bytes *packed, const uint8_t *data, size_t size) {
  unsigned room = 2 * size + 1024;
  char *made = malloc(room);
  if (BZ2_bzBuffToBuffCompress(made, &room, (char *)data, size, 4, 0, 0) != BZ_OK) abort();
  bytes_add(packed, made, room);
  free(made);
}

void pack_one(struct bytes *packed, enum packing packing, const uint8_t *data, size_t size) {
  if (packing == PACK_ZSTD) {
    pack_frame(packed, data, size);
  } else if (packing == PACK_XZ) {
    pack_xz(packed, data, size);
  } else if (packing == PACK_BZIP2) {
    pack_bzip2(packed, data, size);
  } else if (packing == PACK_BGZF && size == 0) {
    bytes_add(packed, "\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0\x1b\0\x03\0\0\0\0\0\0\0\0",
              BGZF_END_SIZE);
  } else {
    pack_deflated(packed, packing == PACK_BGZF, data, size);
  }
}

struct bytes pack_stream(enum packing packing, struct bytes plain, size_t member_size) {
  if (packing == PACK_BGZF && member_size > BGZF_BLOCK) member_size = BGZF_BLOCK;
  struct bytes packed = {0};
  for (size_t at = 0; at < plain.size;) {
    size_t size = plain.size - at < member_size ? plain.size - at : member_size;
    pack_one(&packed, packing, plain.data + at, size);
    at += size;
  }
  if (packing == PACK_BGZF || plain.size == 0) pack_one(&packed, packing, plain.data, 0);
  return packed;
}
