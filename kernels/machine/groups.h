// Finds the equal rows of a table: the one operation behind merging states and merging bytes.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { GROUPS_MAX_ROWS = 1028 };  // every input in every context

// Groups are numbered in the order of their first rows.
struct groups {
  uint32_t count;
  uint16_t of_row[GROUPS_MAX_ROWS];
  uint16_t first_row[GROUPS_MAX_ROWS];
};

void groups_find(struct groups *groups, const void *rows, size_t row_count, size_t row_size);
