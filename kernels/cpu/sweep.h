// Runs a table over a tile in passes, each of which is a vector operation or close to one: symbols,
// trace, masks, output. It costs far less for each byte that it looks at than a walk does.
#pragma once

#include "kernels/cpu/depth.h"

// The bytes that a sweep looks at: all of a tile's, or only those that need a visit.
struct sweep {
  size_t count;
  const uint8_t *bytes;
  const uint16_t *offsets;  // of each in the tile, or NULL if all are there

  _Alignas(BLOCK) uint8_t gathered[TILE_SIZE];
  _Alignas(BLOCK) uint8_t symbols[TILE_SIZE];
  // A load waits for a store whose address has the same low 12 bits, so keep those two apart.
  uint8_t gap[TILE_SIZE / 16];
  _Alignas(BLOCK) uint8_t ids[TILE_SIZE];
  _Alignas(BLOCK) union {
    uint32_t groups[TILE_SIZE / 4];
    uint8_t spelt[TILE_SIZE];  // each byte's output, where that is one byte
  };
  uint64_t masks[TILE_SIZE / BLOCK], writes[TILE_SIZE / BLOCK];
  uint16_t found[TILE_SIZE + LIST_SLACK];
  struct depths depths;
  struct hints hints;
};

// Builds what sweeps need. False if memory runs out.
bool sweep_prepare(struct table *table);

// Finds the symbols of a surveyed tile's visits, or with `whole` of all its bytes. Where the
// table has a guide, they are the guide's.
void sweep_open(struct sweep *sweep, const struct table *table, struct tile *tile, bool whole);

// Like walk_effect, for a table with a guide and no nest.
struct effect sweep_effect(struct sweep *sweep, const struct table *table, uint32_t state);

// Takes a state through the visits of a table with no counter. False if one of them lingers.
bool sweep_try_state(struct sweep *sweep, const struct table *table, uint8_t *state);

// Like walk_tile. Does nothing and returns false if a rule fails in the tile, or if one lingers
// and the sweep has only the visits.
bool sweep_run(struct sweep *sweep, const struct table *table, const struct tile *tile,
               struct carry carry, const struct sink *sink, struct tally *tally);
