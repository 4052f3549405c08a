// The path for programs that only split at a delimiter: a search, with no table.
#pragma once

#include "kernels/cpu/tile.h"

// Like walk_tile, for a table that `is_literal`. The tile needs no visits. Only LITERAL_STARTS can
// do without `out`.
struct tally literal_tile(const struct table *table, struct tile *tile, struct carry carry,
                          const struct tile_output *out);
