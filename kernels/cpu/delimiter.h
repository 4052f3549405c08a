// Finds a program's delimiter in a tile.
#pragma once

#include "kernels/cpu/tile.h"

// Sets bit i of the tile's masks, for i below `count`, if an occurrence ends just before offset i.
// `count` is less than the tile's size and the delimiter's together.
void delimiter_mask(struct tile *tile, const struct table *table, size_t count);

// Lists as the tile's visits where each occurrence ends that has a byte in the tile.
void delimiter_list(struct tile *tile, const struct table *table);
