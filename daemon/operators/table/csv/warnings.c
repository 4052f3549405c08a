// Warnings about a CSV file's header and columns.
#include <inttypes.h>
#include <stdio.h>

#include "daemon/operators/table/csv/csv.h"
#include "kernels/columns/infer.h"

enum { MOST_WARNED_COLUMNS = 3 };

void csv_warn_of_types(const struct table_reader *table, char warning[TABLE_WARNING_SIZE]) {
  const struct csv_reader *reader = csv_of(table);
  char line[256];
  if (reader->header_doubt) {
    snprintf(line, sizeof line,
             "took line %" PRIu64
             " for a header, %s; if it is a row, give --no-header, and if not, --header",
             reader->table.head.header_line, reader->header_doubt);
    warning_add(warning, line);
  }
  uint32_t unclear = 0;
  for (uint32_t place = 0; place < reader->table.schema.column_count; place++) {
    uint32_t field = reader->chosen[place];
    const char *why = column_infer(reader->fits[field], &reader->table.schema.options).warning;
    if (!why || ++unclear > MOST_WARNED_COLUMNS) continue;
    snprintf(line, sizeof line, "column %s %s", quotation_of(reader->names[field].text).text, why);
    warning_add(warning, line);
  }
  if (unclear <= MOST_WARNED_COLUMNS) return;
  snprintf(line, sizeof line, "and so for %" PRIu32 " more", unclear - MOST_WARNED_COLUMNS);
  warning_add(warning, line);
}
