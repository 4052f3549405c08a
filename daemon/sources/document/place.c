#include "daemon/sources/document/place.h"

#include "daemon/sources/document/block.h"

static void place_pass_block(struct place *place, const uint8_t *block) {
  uint64_t crs = block_mask(block, '\r', 0), lfs = block_mask(block, '\n', 0);
  for (uint64_t ends = crs | (lfs & ~(crs << 1 | place->after_cr)); ends; ends &= ends - 1)
    place->lines++;
  place->after_cr = crs >> 63;
}

void place_pass(struct place *place, struct text text) {
  struct place local = *place;  // which no byte of the text can alias
  size_t at = 0;
  for (; text.size - at >= BLOCK_SIZE; at += BLOCK_SIZE) place_pass_block(&local, text.data + at);
  for (; at < text.size; at++) {
    local.lines += text.data[at] == '\r' || (text.data[at] == '\n' && !local.after_cr);
    local.after_cr = text.data[at] == '\r';
  }
  local.position += text.size;
  *place = local;
}
