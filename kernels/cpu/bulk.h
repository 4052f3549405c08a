// The bulk path runs a table over a tile in steps, each of which takes all bytes at once:
//
//   1. Map each byte to its symbol.
//   2. Trace the symbols through the DFA, which gives each the id of its rule (trace.h).
//   3. Turn sets of ids into bit masks: the bytes that write, that mark, that fail.
//   4. Count those bits, or compress and list them into the output.
//
// Only the trace must go in order; the rest is SIMD. So a byte costs far less than in a walk. But
// the bulk path cannot stop in mid-tile: where it finds a failing rule, it leaves the tile to the
// walk.
#pragma once

#include "kernels/cpu/levels.h"

// The bytes that the bulk path looks at: all of a tile's, or only those that need a visit.
struct bulk {
  size_t count;
  const uint8_t *bytes;
  const uint16_t *offsets;  // of each in the tile, or NULL if all are there

  _Alignas(BLOCK) uint8_t gathered[TILE_SIZE];
  _Alignas(BLOCK) uint8_t symbols[TILE_SIZE];
  // Against 4K aliasing: a load waits for a store whose address has the same low 12 bits.
  uint8_t padding[TILE_SIZE / 16];
  _Alignas(BLOCK) uint8_t ids[TILE_SIZE];
  _Alignas(BLOCK) union {
    uint32_t gram_indexes[TILE_SIZE / 4];
    uint8_t substituted[TILE_SIZE];  // each byte's output, where that is one byte
  };
  uint64_t masks[TILE_SIZE / BLOCK], writes[TILE_SIZE / BLOCK];
  uint16_t found[TILE_SIZE + LIST_SLACK];
  struct levels levels;
  struct predictor predictor;
};

// Builds what the bulk path needs. False if memory runs out.
bool bulk_prepare(struct table *table);

// Finds the symbols of the tile's visits, or with `whole` of all its bytes, after tile_find_visits.
// Where the table has a counter DFA, they are that one's symbols.
void bulk_open(struct bulk *bulk, const struct table *table, struct tile *tile, bool whole);

// Like walk_effect, for a table with a counter DFA and no nest.
struct effect bulk_effect(struct bulk *bulk, const struct table *table, uint32_t state);

// Takes a state through the visits of a table with no counter. False if a rule extends one.
bool bulk_try_state(struct bulk *bulk, const struct table *table, uint8_t *state);

// Like walk_tile. Does nothing and returns false if a rule fails in the tile, or if it has only the
// visits and a rule extends one.
bool bulk_run(struct bulk *bulk, const struct table *table, const struct tile *tile,
              struct carry carry, const struct tile_output *out, struct tally *tally);
