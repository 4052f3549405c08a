#include "tests/socket/pack.h"

#include <bzlib.h>
#include <iconv.h>
#include <lzma.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/socket/outcome.h"

enum { GZIP_WINDOW = 16 + MAX_WBITS };

// Each fills at most `room` bytes, and says how many.
typedef size_t packer(uint8_t *member, size_t room, const char *bytes, size_t size);

static size_t pack_deflated(uint8_t *member, size_t room, const char *bytes, size_t size,
                            gz_header *header) {
  z_stream stream = {.next_in = (Bytef *)bytes, .avail_in = (uInt)size, .avail_out = (uInt)room};
  stream.next_out = member;
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
  deflateSetHeader(&stream, header);
  ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
  deflateEnd(&stream);
  return room - stream.avail_out;
}

static size_t pack_gzip(uint8_t *member, size_t room, const char *bytes, size_t size) {
  return pack_deflated(member, room, bytes, size, NULL);
}

// The extra field holds the block's size, less one.
static size_t pack_bgzf(uint8_t *member, size_t room, const char *bytes, size_t size) {
  gz_header header = {.extra = (Bytef[]){'B', 'C', 2, 0, 0, 0}, .extra_len = 6, .os = 255};
  size_t made = pack_deflated(member, room, bytes, size, &header);
  member[16] = (uint8_t)(made - 1);
  member[17] = (uint8_t)((made - 1) >> 8);
  return made;
}

static size_t pack_zstd(uint8_t *member, size_t room, const char *bytes, size_t size) {
  ZSTD_CCtx *context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  size_t made = ZSTD_compress2(context, member, room, bytes, size);
  ZSTD_freeCCtx(context);
  return made;
}

static size_t pack_xz(uint8_t *member, size_t room, const char *bytes, size_t size) {
  size_t made = 0;
  ck_assert_int_eq(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC64, NULL, (const uint8_t *)bytes, size,
                                           member, &made, room),
                   LZMA_OK);
  return made;
}

static size_t pack_bzip2(uint8_t *member, size_t room, const char *bytes, size_t size) {
  unsigned made = (unsigned)room;
  ck_assert_int_eq(
      BZ2_bzBuffToBuffCompress((char *)member, &made, (char *)bytes, (unsigned)size, 1, 0, 0),
      BZ_OK);
  return made;
}

void blob_add_member(struct blob *packed, enum packing packing, const char *bytes, size_t size) {
  static packer *const PACKERS[] = {pack_gzip, pack_bgzf, pack_zstd, pack_xz, pack_bzip2};
  size_t room = 2 * size + 1024;
  uint8_t *member = malloc(room);
  blob_add(packed, member, PACKERS[packing](member, room, bytes, size));
  free(member);
}

struct blob blob_pack(struct blob plain, enum packing packing, struct blob *members) {
  struct blob packed = {0};
  for (size_t done = 0; done < plain.size; done += MEMBER_SIZE) {
    blob_add_value(members, (int64_t)packed.size);
    blob_add_member(&packed, packing, plain.data + done, MIN(MEMBER_SIZE, plain.size - done));
  }
  if (packing == BGZF) blob_add_member(&packed, BGZF, "", 0);
  return packed;
}

struct blob blob_widen(struct blob text) {
  struct blob wide = blob_repeat("  ", text.size + 1);
  char *to = wide.data;
  size_t room = wide.size;
  iconv_t encoder = iconv_open("UTF-16", "UTF-8");
  ck_assert_uint_eq(iconv(encoder, &text.data, &text.size, &to, &room), 0);
  iconv_close(encoder);
  return blob_of(wide.data, wide.size - room);
}

int file_of_packed_run(char byte, uint64_t size, int window_log) {
  enum { BLOCK_SIZE = 128 << 10, RUN_BLOCK = 1 << 1 };
  struct blob frame = blob_of((uint8_t[]){0x28, 0xb5, 0x2f, 0xfd, 0, (window_log - 10) << 3}, 6);
  while (size > 0) {
    uint32_t run = size < BLOCK_SIZE ? size : BLOCK_SIZE;
    size -= run;
    blob_add(&frame, &(uint32_t){(uint32_t)byte << 24 | run << 3 | RUN_BLOCK | (size == 0)}, 4);
  }
  return file_holding(frame);
}
