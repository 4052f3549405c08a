// What an engine must make of rows: fields by the automaton's grammar, values by the full parsers.
#pragma once

#include "tests/unit/engine/rows_draw.h"

struct expected_cell {
  enum cell_result result;
  struct cell_value value;
  struct slice text;
  uint32_t fits;
};

struct expected_rows {
  size_t count;
  uint64_t *spans;
  uint8_t *verdicts;
  struct expected_cell *cells;  // by row and field
  uint8_t *texts;
};

// It stops at a row that puts the boundaries in doubt.
void rows_expect(struct expected_rows *rows, const struct drawn_rows *drawn);
void rows_forget(struct expected_rows *rows);
