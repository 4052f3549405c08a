// The first rows of a table under their names and types, in as many columns as a terminal holds.
#pragma once

#include "client/cli/sink.h"
#include "client/cli/table/label.h"
#include "client/include/cleave_table.h"

enum { PREVIEW_ROWS = 20 };

struct preview {
  const struct ArrowSchema *schema;
  int screen_width;
  struct preview_column *columns;  // those that might fit
  int column_count, row_count;
  bool has_more_rows;
};

// The schema is the job's. It has passed arrow_schema_check, and lasts until the end.
bool preview_begin(struct preview *preview, const struct cleave_job *job,
                   const struct ArrowSchema *schema, int terminal, struct cleave_error *error);

void preview_add(struct preview *preview, const struct ArrowArray *batch);

// `is_whole` says that no rows are missing but those that were added and did not fit.
void preview_write(const struct preview *preview, struct sink *sink, bool is_whole);

void preview_destroy(struct preview *preview);
