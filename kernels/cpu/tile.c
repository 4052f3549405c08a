// Opens a tile, and lists the bytes in it that need a visit.
#include "kernels/cpu/tile.h"

#include <string.h>

#include "kernels/cpu/context.h"

const uint8_t NO_CONTEXTS[TILE_SIZE];

void tile_open(struct tile *tile, const struct chunk *chunk, uint64_t position, uint32_t size) {
  size_t at = position - chunk->position;
  tile->chunk = chunk;
  tile->position = position;
  tile->size = size;
  tile->contexts = NO_CONTEXTS;
  tile->data = chunk->data + at;
  tile->before = chunk->before + at;
  tile->after = chunk->size - at - size + chunk->after;
  if (tile->before >= MARGIN && tile->after >= TILE_OVERREAD) return;

  // Near the chunk's edges, work on a copy. Its padding is cleared, as it can reach the output.
  size_t before = tile->before < MARGIN ? tile->before : MARGIN;
  size_t after = tile->after < TILE_OVERREAD ? tile->after : TILE_OVERREAD;
  uint8_t *copy = tile->padded + MARGIN;
  memset(tile->padded, 0, MARGIN - before);
  memcpy(copy - before, tile->data - before, before + size + after);
  memset(copy + size + after, 0, TILE_OVERREAD - after);
  tile->data = copy;
}

void tile_list(struct tile *tile, const struct vector *vector) {
  masks_trim(tile->masks, tile->size);
  tile->visit_count = vector->list(tile->masks, blocks_for(tile->size), tile->visits);
  tile->visits[tile->visit_count] = (uint16_t)tile->size;
}

static void mask_significant_bytes(struct tile *tile, const struct table *table) {
  const struct vector *vector = table->vector;
  size_t blocks = blocks_for(tile->size);
  if (table->has_context) {
    vector->match_bytes(tile->contexts, blocks, &table->nonzero, tile->masks);
  } else {
    vector->match_bytes(tile->data, blocks, &table->significant, tile->masks);
  }
  if (table->has_context && table->significant.used) {
    uint64_t masks[TILE_SIZE / BLOCK];
    vector->match_bytes(tile->data, blocks, &table->significant, masks);
    for (size_t block = 0; block < blocks; block++) tile->masks[block] |= masks[block];
  }
  tile->masks[0] |= 1;
  tile->masks[blocks - 1] |= 1ULL << (tile->size - 1) % BLOCK;
}

void tile_find_visits(struct tile *tile, const struct table *table) {
  context_find(tile, table);
  if (!table->skippable.any) {
    memset(tile->masks, 0xff, blocks_for(tile->size) * sizeof *tile->masks);
  } else {
    mask_significant_bytes(tile, table);
  }
  masks_trim(tile->masks, tile->size);
  tile->visit_count = table->vector->count(tile->masks, blocks_for(tile->size));
}
