// The piece of a chunk that a lane works on at one time. With all that is derived from it, it stays
// in the first-level cache.
#pragma once

#include "kernels/cpu/table.h"
#include "kernels/cpu/tile_output.h"

enum {
  TILE_OVERREAD = MARGIN + 2 * BLOCK,  // how far past its end a tile's data can be read
};

struct tile {
  const struct chunk *chunk;
  uint64_t position;
  uint32_t size;
  // Can be read from -MARGIN to size + TILE_OVERREAD, but is input only for `before` bytes in front
  // and `after` behind.
  const uint8_t *data;
  size_t before, after;

  const uint8_t *contexts;  // for each byte, what to add to its class to get its symbol
  size_t visit_count;
  uint16_t visits[TILE_REACH + LIST_SLACK];  // the offsets to look at, and then `size`

  uint64_t masks[TILE_REACH / BLOCK];
  _Alignas(BLOCK) uint8_t own_contexts[TILE_SIZE];
  _Alignas(BLOCK) uint8_t padded[MARGIN + TILE_SIZE + TILE_OVERREAD];
};

extern const uint8_t NO_CONTEXTS[TILE_SIZE];  // zeros

void tile_open(struct tile *tile, const struct chunk *chunk, uint64_t position, uint32_t size);

// Finds the contexts, and masks and counts the bytes to visit. The first and the last are always
// among those.
void tile_find_visits(struct tile *tile, const struct table *table);

// Lists the set bits of `masks` that lie in the tile as the bytes to visit.
void tile_list(struct tile *tile, const struct vector *vector);

static inline uint32_t tile_symbol(const struct tile *tile, const struct program *program,
                                   uint32_t offset) {
  return program->class_of[tile->data[offset]] + tile->contexts[offset];
}
