#include "daemon/sources/codecs/deflate/member.h"

#include <libdeflate.h>

void member_init(struct member *member) {
  inflater_init(&member->inflater);
}

void member_start(struct member *member) {
  member->header = (struct member_header){0};
  member->crc = member->size = 0;
  inflater_start(&member->inflater);
}

bool member_is_at_block(const struct member *member) {
  const struct inflater *inflater = &member->inflater;
  return member->header.field == MEMBER_HEADER_FIELDS && inflater->state == INFLATER_AT_HEADER &&
         inflater->given == inflater->made;
}

void member_resume(struct member *member, uint32_t crc, uint32_t size) {
  member->header.field = MEMBER_HEADER_FIELDS;
  member->crc = crc;
  member->size = size;
}

static enum inflate_status member_inflate(struct member *member, struct inflate_io *io) {
  const uint8_t *out = io->out;
  enum inflate_status status = inflater_step(&member->inflater, io);
  size_t size = (size_t)(io->out - out);
  member->crc = libdeflate_crc32(member->crc, out, size);
  member->size += (uint32_t)size;
  return status;
}

static enum inflate_status member_read_trailer(const struct member *member, struct inflate_io *io) {
  struct bits bits = {.data = io->in, .size = io->in_size};
  if (bits_take(&bits, 32) != member->crc && !bits_overran(&bits)) return INFLATE_BAD_CRC;
  if (bits_take(&bits, 32) != member->size && !bits_overran(&bits)) return INFLATE_BAD_SIZE;
  if (bits_overran(&bits)) return INFLATE_NEEDS_INPUT;
  inflate_io_skip(io, bits.position / 8);
  return INFLATE_ENDED;
}

// A part that has ended says so again, at no cost.
enum inflate_status member_step(struct member *member, struct inflate_io *io) {
  enum inflate_status status = member_header_read(&member->header, io);
  if (status == INFLATE_ENDED) status = member_inflate(member, io);
  return status == INFLATE_ENDED ? member_read_trailer(member, io) : status;
}
