#include "daemon/sources/codecs/zstd_frame.h"

#include <string.h>
#define ZSTD_STATIC_LINKING_ONLY  // for a frame's header, and for decoding with no window buffer
#include <zstd.h>

#include "daemon/sources/common.h"

enum {
  BLOCK_HEADER_SIZE = 3,
  BLOCK_RLE = 1,
  CHECKSUM_SIZE = 4,
  LEAST_MEAN_BLOCK = 4096,  // bounds the reads of a walk
};

static bool read_within(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size) {
  struct failure ignored;
  return offset + size <= origin->size && origin_read(origin, offset, to, size, &ignored);
}

// Where the last block ends, or 0. If that block is empty, the library never compares the content
// with its stated size.
static uint64_t blocks_end(const struct origin *origin, uint64_t offset, size_t most_blocks) {
  uint8_t bytes[BLOCK_HEADER_SIZE];
  for (size_t i = 0; i < most_blocks && read_within(origin, offset, bytes, sizeof bytes); i++) {
    uint32_t header = bytes[0] | bytes[1] << 8 | bytes[2] << 16;
    uint32_t is_last = header & 1, type = header >> 1 & 3, size = header >> 3;
    offset += sizeof bytes + (type == BLOCK_RLE ? 1 : size);
    if (is_last) return size > 0 ? offset : 0;
  }
  return 0;
}

bool zstd_frame_measure(const struct origin *origin, uint64_t offset, uint64_t max_window,
                        struct zstd_frame *frame) {
  uint8_t bytes[ZSTD_FRAMEHEADERSIZE_MAX];
  ZSTD_frameHeader header;
  if (!read_within(origin, offset, bytes, sizeof bytes) ||
      ZSTD_getFrameHeader(&header, bytes, sizeof bytes) != 0 || header.frameType != ZSTD_frame) {
    return false;
  }
  // With a smaller window, a match could reach here what the serial reader has dropped.
  uint64_t size = header.frameContentSize;
  if (header.windowSize < size || header.windowSize > max_window) return false;
  if (size < ZSTD_FRAME_LEAST || size > ZSTD_FRAME_MOST) return false;
  uint64_t end = blocks_end(origin, offset + header.headerSize, size / LEAST_MEAN_BLOCK);
  *frame = (struct zstd_frame){offset, end + (header.checksumFlag ? CHECKSUM_SIZE : 0), size};
  return end > 0 && frame->end <= origin->size;
}

struct decoder {
  const struct origin *origin;
  uint64_t offset;
  ZSTD_DCtx *context;
  uint8_t *block;
};

// The next frame's size, or 0 if it fails.
static size_t decoder_next(struct decoder *decoder, uint8_t *to, size_t room) {
  size_t size = 0;
  ZSTD_decompressBegin(decoder->context);
  for (size_t wanted; (wanted = ZSTD_nextSrcSizeToDecompress(decoder->context)) > 0;) {
    if (wanted > ZSTD_BLOCKSIZE_MAX) return 0;
    if (!read_within(decoder->origin, decoder->offset, decoder->block, wanted)) return 0;
    size_t made =
        ZSTD_decompressContinue(decoder->context, to + size, room - size, decoder->block, wanted);
    if (ZSTD_isError(made)) return 0;
    decoder->offset += wanted;
    size += made;
  }
  return size;
}

bool zstd_frames_decode(const struct origin *origin, uint64_t offset, size_t skip, uint8_t *to,
                        size_t size) {
  struct decoder decoder = {origin, offset, ZSTD_createDCtx(), malloc(ZSTD_BLOCKSIZE_MAX)};
  size_t got = 0;
  while (decoder.context && decoder.block && got < size) {
    size_t made = decoder_next(&decoder, to + got, size - got);
    if (made == 0 || made < skip) break;
    if (skip > 0) memmove(to, to + skip, made - skip);
    got += made - skip;
    skip = 0;
  }
  free(decoder.block);
  ZSTD_freeDCtx(decoder.context);
  return got == size;
}
