// The tables that the benchmark reads as CSV. Writing a row also adds its values to a digest, so
// the right answer comes from no parser.
#pragma once

#include "tests/bench/table_digest.h"
#include "tests/support/random.h"

// No row is longer, with what its writer scribbles behind it.
enum { LONGEST_ROW = 8192 };

struct row_writer {
  char *at;
  struct random random;
  size_t column;
  struct table_digest digest;  // of the rows so far
};

struct table_column {
  const char *name, *type;
};

struct table_content {
  const char *file_name;
  void (*write_cells)(struct row_writer *writer);
  struct table_column columns[MOST_COLUMNS + 1];  // up to one with no name
};

extern const struct table_content ITEMS, TRIPS, REVIEWS;

// It needs words_prepare.
void table_write_row(const struct table_content *content, struct row_writer *writer);
