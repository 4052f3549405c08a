// The header of a deflate block (RFC 1951, 3.2.3 to 3.2.7).
#pragma once

#include "daemon/sources/codecs/deflate/bits.h"
#include "daemon/sources/codecs/deflate/huffman.h"
#include "daemon/sources/codecs/deflate/status.h"

enum block_type { BLOCK_STORED, BLOCK_FIXED, BLOCK_DYNAMIC };

// The symbols that have a meaning. The fixed codes have two more of each kind.
enum { END_OF_BLOCK = 256, LITLEN_SYMBOLS = 286, DISTANCE_SYMBOLS = 30 };

struct block_codes {
  struct huffman litlen, distance;
};

struct block_header {
  bool is_final;
  enum block_type type;
  uint32_t stored_size;
  struct block_codes codes;  // of a dynamic block
};

// Reads a whole header, which is under 300 bytes. Unless that is OK, `bits` stays as it was.
enum inflate_status block_header_read(struct block_header *header, struct bits *bits);

void block_codes_fixed(struct block_codes *codes);
