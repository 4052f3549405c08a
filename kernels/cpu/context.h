// The planes that come from the bytes: delimiters and patterns.
#pragma once

#include "kernels/cpu/tile.h"

// Fills in what context_find needs. False if memory runs out.
bool context_prepare(struct table *table);

// Sets tile->contexts. Overwrites the tile's masks and visits.
void context_find(struct tile *tile, const struct table *table);
