// Inflating BGZF blocks with libdeflate: one, or a chunk's worth.
#include "daemon/sources/codecs/bgzf_block.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/sources/codecs/compression.h"
#include "daemon/sources/common.h"

static uint32_t load_u32(const uint8_t *at) {
  return at[0] | (uint32_t)at[1] << 8 | (uint32_t)at[2] << 16 | (uint32_t)at[3] << 24;
}

size_t bgzf_block_size(const uint8_t *header) {
  if (!signature_fits(BGZF_SIGNATURE, header, BGZF_HEADER_SIZE)) return 0;
  size_t size = (load_u32(header + BGZF_HEADER_SIZE - 4) >> 16) + 1;
  return size > BGZF_HEADER_SIZE + BGZF_TRAILER_SIZE ? size : 0;
}

size_t bgzf_content_size(const uint8_t *block_end) {
  return load_u32(block_end - 4);
}

static bool fail_as_corrupt(struct bgzf_block block, const char *cause, struct failure *failure) {
  return fail(failure, FAILURE_INPUT, "corrupt BGZF block at compressed byte %" PRIu64 ": %s",
              block.offset, cause);
}

bool bgzf_inflate(struct libdeflate_decompressor *inflater, struct bgzf_block block, uint8_t *to,
                  struct failure *failure) {
  size_t content_size = bgzf_content_size(block.data + block.size);
  if (content_size > BGZF_MOST) return fail_as_corrupt(block, "it claims over 64 KiB", failure);

  size_t packed_size = block.size - BGZF_HEADER_SIZE - BGZF_TRAILER_SIZE;
  size_t used = 0;
  enum libdeflate_result result = libdeflate_deflate_decompress_ex(
      inflater, block.data + BGZF_HEADER_SIZE, packed_size, to, content_size, &used, NULL);
  if (result != LIBDEFLATE_SUCCESS || used != packed_size) {
    return fail_as_corrupt(block, "it does not inflate to its stated size", failure);
  }
  uint32_t checksum = load_u32(block.data + block.size - BGZF_TRAILER_SIZE);
  if (libdeflate_crc32(0, to, content_size) != checksum) {
    return fail_as_corrupt(block, "its checksum is wrong", failure);
  }
  return true;
}

bool bgzf_needs_copy(const struct origin *origin) {
  return !origin_is_seekable(origin) || origin->on_device;
}

// One thread's work on deferred blocks. The input can have changed since they were measured, so
// every size is checked again.
struct unpacking {
  const struct deferred *deferred;
  struct libdeflate_decompressor *inflater;
  uint8_t *to;
  size_t made;    // bytes of content
  uint64_t used;  // compressed bytes
  uint8_t packed[2 * BGZF_MOST];
  uint8_t content[BGZF_MOST];
};

static bool fail_as_changed(struct failure *failure) {
  return fail(failure, FAILURE_IO, "the BGZF input changed while it was read");
}

static bool unpack_block(struct unpacking *work, struct bgzf_block block, struct failure *failure) {
  size_t skip = work->used == 0 ? work->deferred->skip : 0;
  size_t content_size = bgzf_content_size(block.data + block.size);
  if (content_size < skip || content_size - skip > work->deferred->size - work->made) {
    return fail_as_changed(failure);
  }
  uint8_t *to = work->to + work->made;
  if (!bgzf_inflate(work->inflater, block, skip ? work->content : to, failure)) return false;
  if (skip) memcpy(to, work->content + skip, content_size - skip);
  work->made += content_size - skip;
  work->used += block.size;
  return true;
}

// Unpacks each block that lies whole in these bytes. There must be one.
static bool unpack_blocks(struct unpacking *work, const uint8_t *data, size_t size,
                          struct failure *failure) {
  size_t at = 0;
  while (size - at >= BGZF_HEADER_SIZE) {
    struct bgzf_block block = {.data = data + at,
                               .size = bgzf_block_size(data + at),
                               .offset = work->deferred->offset + work->used};
    if (block.size == 0 || block.size > size - at) break;
    if (!unpack_block(work, block, failure)) return false;
    at += block.size;
  }
  return at > 0 || fail_as_changed(failure);
}

static bool unpack_all(struct unpacking *work, const struct origin *origin,
                       struct failure *failure) {
  const struct deferred *deferred = work->deferred;
  while (work->used < deferred->packed_size) {
    const uint8_t *data = work->packed;
    size_t size = smaller(deferred->packed_size - work->used, sizeof work->packed);
    if (bgzf_needs_copy(origin)) {
      data = work->to + deferred->size + work->used;
    } else if (!origin_read(origin, deferred->offset + work->used, work->packed, size, failure)) {
      return false;
    }
    if (!unpack_blocks(work, data, size, failure)) return false;
  }
  return work->made == deferred->size || fail_as_changed(failure);
}

bool bgzf_inflate_deferred(const struct origin *origin, const struct deferred *deferred,
                           uint8_t *to, size_t *got, struct failure *failure) {
  *got = 0;
  struct unpacking *work = malloc(sizeof *work);
  if (!work) fail_memory(failure);
  if (!work) return false;
  work->deferred = deferred;
  work->inflater = libdeflate_alloc_decompressor();
  work->to = to;
  work->made = work->used = 0;
  bool done = work->inflater ? unpack_all(work, origin, failure) : fail_memory(failure);
  *got = work->made;
  libdeflate_free_decompressor(work->inflater);
  free(work);
  return done;
}
