// Runs a table over the bytes that a tile has listed for a visit.
#pragma once

#include "kernels/cpu/tile.h"

// Like scalar_run over the whole tile. With no `sink` it only counts.
struct tally walk_tile(const struct table *table, const struct tile *tile, struct carry carry,
                       const struct sink *sink);

// What the tile does to a carry that enters it in `state`.
struct effect walk_effect(const struct table *table, const struct tile *tile, uint32_t state);
