#include "daemon/sources/codecs/deflate/member_header.h"

#include <libdeflate.h>

#include "daemon/base/basics.h"

enum { FIXED_SIZE = 10, METHOD_DEFLATE = 8 };
enum { HAS_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16, RESERVED_FLAGS = 0xe0 };

static unsigned load_u16(const uint8_t *at) {
  return at[0] | (unsigned)at[1] << 8;
}

static void header_skip(struct member_header *header, struct inflate_io *io, size_t size) {
  header->crc = libdeflate_crc32(header->crc, io->in, size);
  inflate_io_skip(io, size);
}

// Each pair of bytes is judged as soon as it is there.
static enum inflate_status read_fixed(struct member_header *header, struct inflate_io *io) {
  if (io->in_size >= 2 && load_u16(io->in) != 0x8b1f) return INFLATE_BAD_MAGIC;
  if (io->in_size >= 4 && io->in[2] != METHOD_DEFLATE) return INFLATE_BAD_METHOD;
  if (io->in_size >= 4 && (io->in[3] & RESERVED_FLAGS)) return INFLATE_BAD_FLAGS;
  if (io->in_size < FIXED_SIZE) return INFLATE_NEEDS_INPUT;
  header->flags = io->in[3];
  header_skip(header, io, FIXED_SIZE);
  return INFLATE_OK;
}

static enum inflate_status read_extra_size(struct member_header *header, struct inflate_io *io) {
  if (io->in_size < 2) return INFLATE_NEEDS_INPUT;
  header->extra_left = load_u16(io->in);
  header_skip(header, io, 2);
  return INFLATE_OK;
}

static enum inflate_status read_extra(struct member_header *header, struct inflate_io *io) {
  size_t size = smaller(header->extra_left, io->in_size);
  header_skip(header, io, size);
  header->extra_left -= size;
  return header->extra_left == 0 ? INFLATE_OK : INFLATE_NEEDS_INPUT;
}

static enum inflate_status read_text(struct member_header *header, struct inflate_io *io) {
  const uint8_t *zero = memchr(io->in, 0, io->in_size);
  header_skip(header, io, zero ? (size_t)(zero + 1 - io->in) : io->in_size);
  return zero ? INFLATE_OK : INFLATE_NEEDS_INPUT;
}

static enum inflate_status read_crc(struct member_header *header, struct inflate_io *io) {
  if (io->in_size < 2) return INFLATE_NEEDS_INPUT;
  if (load_u16(io->in) != (header->crc & 0xffff)) return INFLATE_BAD_HEADER_CRC;
  inflate_io_skip(io, 2);
  return INFLATE_OK;
}

static const struct {
  unsigned flag;  // without which the field is absent, or 0
  enum inflate_status (*read)(struct member_header *header, struct inflate_io *io);
} fields[MEMBER_HEADER_FIELDS] = {
    {0, read_fixed},       {HAS_EXTRA, read_extra_size}, {HAS_EXTRA, read_extra},
    {HAS_NAME, read_text}, {HAS_COMMENT, read_text},     {HAS_CRC, read_crc},
};

enum inflate_status member_header_read(struct member_header *header, struct inflate_io *io) {
  for (; header->field < MEMBER_HEADER_FIELDS; header->field++) {
    if (fields[header->field].flag & ~header->flags) continue;
    enum inflate_status status = fields[header->field].read(header, io);
    if (status != INFLATE_OK) return status;
  }
  return INFLATE_ENDED;
}
