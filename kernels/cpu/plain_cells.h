// Reads a column's plain values with vectors, and with no branch on their length. It takes a part
// of what kernels/columns/plain.h does.
#pragma once

#include "kernels/cpu/grid.h"

// Some cells of one column. Only those that are roomy can be taken.
struct cell_list {
  const struct cell *first;
  size_t step, count;  // at most TILE_MOST_ROWS
};

// Gives each cell that it takes its word, lists the indexes of the others, and returns their count.
size_t plain_cells_read(const struct column *column, const struct value_options *options,
                        bool has_avx2, struct cell_list cells, uint64_t *words, uint8_t *missed);
