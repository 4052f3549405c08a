// BGZF blocks: gzip members of at most 64 KiB that state their own size, so that each can be found
// without inflating those in front of it.
#pragma once

#include <libdeflate.h>

#include "daemon/sources/codecs/reader.h"

enum {
  BGZF_HEADER_SIZE = 18,
  BGZF_TRAILER_SIZE = 8,  // the checksum, then the content's size
  BGZF_MOST = 64 * 1024,  // of a block, and of its content
};

// The size of the block with this header, or 0 if it is not one.
size_t bgzf_block_size(const uint8_t *header);

// The content's size, as stated just in front of a block's end.
size_t bgzf_content_size(const uint8_t *block_end);

struct bgzf_block {
  const uint8_t *data;
  size_t size;
  uint64_t offset;  // in the compressed input
};

// Inflates and checks a block. Writes no more than its stated content, and no more than BGZF_MOST.
bool bgzf_inflate(struct libdeflate_decompressor *inflater, struct bgzf_block block, uint8_t *to,
                  struct failure *failure);

// Whether deferred blocks must be copied, in order, to just behind the place of their content.
bool bgzf_needs_copy(const struct origin *origin);

// Inflates the blocks that a reader deferred, less the first `skip` bytes. Any thread may call it.
bool bgzf_inflate_deferred(const struct origin *origin, const struct deferred *deferred,
                           uint8_t *to, size_t *got, struct failure *failure);
