// The header of a gzip member (RFC 1952, 2.3). Its name and comment have no limit, so it is passed
// over in pieces.
#pragma once

#include "daemon/sources/codecs/deflate/inflater.h"

enum { MEMBER_HEADER_FIELDS = 6 };

// Starts as zeros.
struct member_header {
  unsigned field;  // the one being read
  unsigned flags;
  size_t extra_left;
  uint32_t crc;
};

// ENDED once the input is at the member's first block. It is never OK.
enum inflate_status member_header_read(struct member_header *header, struct inflate_io *io);
