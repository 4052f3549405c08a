// The walk runs a table over the bytes that a tile has listed for a visit, one after another. It
// suits sparse tiles, and it alone can stop at a failing rule.
#pragma once

#include "kernels/cpu/tile.h"

// Like scalar_run over the whole tile. With no `out` it only counts.
struct tally walk_tile(const struct table *table, const struct tile *tile, struct carry carry,
                       const struct tile_output *out);

// What the tile does to a carry that enters it in `state`.
struct effect walk_effect(const struct table *table, const struct tile *tile, uint32_t state);
