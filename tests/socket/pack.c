#include "tests/socket/pack.h"

#include <stdbool.h>
#include <sys/param.h>
#include <zlib.h>
#include <zstd.h>

#include "tests/socket/outcome.h"

enum { MEMBER_ROOM = 1 << 16, GZIP_WINDOW = 16 + MAX_WBITS };

static void add_gzip_member(struct blob *packed, const char *bytes, size_t size, bool is_bgzf) {
  uint8_t member[MEMBER_ROOM];
  z_stream stream = {.next_in = (Bytef *)bytes,
                     .avail_in = (uInt)size,
                     .next_out = member,
                     .avail_out = sizeof member};
  gz_header header = {.extra = (Bytef[]){'B', 'C', 2, 0, 0, 0}, .extra_len = 6, .os = 255};
  deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
  if (is_bgzf) deflateSetHeader(&stream, &header);
  ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
  if (is_bgzf) {  // the extra field holds the block's size, less one
    member[16] = (uint8_t)(stream.total_out - 1);
    member[17] = (uint8_t)((stream.total_out - 1) >> 8);
  }
  blob_add(packed, member, stream.total_out);
  deflateEnd(&stream);
}

struct blob blob_pack(struct blob plain, enum packing packing, struct blob *members) {
  struct blob packed = {0};
  for (size_t done = 0; done < plain.size; done += MEMBER_SIZE) {
    size_t size = MIN(MEMBER_SIZE, plain.size - done);
    blob_add_value(members, (int64_t)packed.size);
    if (packing == ZSTD) {
      char frame[MEMBER_ROOM];
      blob_add(&packed, frame, ZSTD_compress(frame, sizeof frame, plain.data + done, size, 1));
    } else {
      add_gzip_member(&packed, plain.data + done, size, packing == BGZF);
    }
  }
  if (packing == BGZF) add_gzip_member(&packed, "", 0, true);
  return packed;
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
