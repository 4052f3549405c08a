// Warnings about a CSV file's header and columns.
#include <inttypes.h>
#include <stdio.h>

#include "daemon/operators/table/csv/csv.h"
#include "kernels/columns/infer.h"

enum { MOST_WARNED_COLUMNS = 3 };

void csv_warn_of_header(const struct table_reader *table, char warning[TABLE_WARNING_SIZE]) {
  const char *doubt = csv_of(table)->header_doubt;
  if (!doubt) return;
  char line[256];
  snprintf(line, sizeof line,
           "took line %" PRIu64
           " for a header, %s; if it is a row, give --no-header, and if not, --header",
           table->head.header_line, doubt);
  warning_add(warning, line);
}

void csv_warn_of_types(const struct table_reader *table, char warning[TABLE_WARNING_SIZE]) {
  const struct csv_reader *reader = csv_of(table);
  const struct known_columns *known = table->lineup ? &reader->known : NULL;
  char line[256];
  uint32_t unclear = 0, count = known ? table->lineup_count : table->schema.column_count;
  for (uint32_t place = 0; place < count; place++) {
    uint32_t field = (known ? known->chosen : reader->chosen)[place];
    uint32_t fits = known ? known_fits(reader, field) : reader->fits[field];
    const char *name = (known ? known->names : reader->names)[field].text;
    const char *why = column_infer(fits, &table->schema.options).warning;
    if (!why || ++unclear > MOST_WARNED_COLUMNS) continue;
    snprintf(line, sizeof line, "column %s %s", quotation_of(name).text, why);
    warning_add(warning, line);
  }
  if (unclear <= MOST_WARNED_COLUMNS) return;
  snprintf(line, sizeof line, "and so for %" PRIu32 " more", unclear - MOST_WARNED_COLUMNS);
  warning_add(warning, line);
}
