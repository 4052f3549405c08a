// The tables that the benchmark reads. Writing a row also adds its values to a digest, so
// the right answer comes from no parser.
#pragma once

#include <string.h>

#include "tests/bench/table_digest.h"
#include "tests/support/random.h"

// No row is longer, with what its writer scribbles behind it.
enum { LONGEST_ROW = 192 << 10 };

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
  const char *file_name, *format;
  void (*write_cells)(struct row_writer *writer);
  struct table_column columns[MOST_COLUMNS + 1];  // up to one with no name
};

extern const struct table_content ITEMS, TRIPS, REVIEWS, EVENTS_TABLE, DOCS_TABLE;

static inline bool table_is_csv(const struct table_content *content) {
  return strcmp(content->format, "csv") == 0;
}

// It needs words_prepare.
void table_write_row(const struct table_content *content, struct row_writer *writer);
