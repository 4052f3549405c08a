// One gzip member (RFC 1952): a header, a deflate stream, and the checksum and size of its content.
#pragma once

#include "daemon/sources/codecs/deflate/member_header.h"

struct member {
  struct member_header header;
  uint32_t crc, size;  // of the content so far; the size wraps, as the trailer's does
  struct inflater inflater;
};

// Once, and then `member_start` for each member.
void member_init(struct member *member);
void member_start(struct member *member);

// Whether a block begins at the input, and all output in front of it has been given.
bool member_is_at_block(const struct member *member);

// Passes over the header of a member that has just started, and over content with these sums.
void member_resume(struct member *member, uint32_t crc, uint32_t size);

// Like `inflater_step`. It has ENDED once the trailer has held. The input must not be NULL.
enum inflate_status member_step(struct member *member, struct inflate_io *io);
