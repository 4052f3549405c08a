// What the client is told of a table's columns: the schema's message, and warnings.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/operators/table/internal.h"
#include "kernels/columns/infer.h"
#include "proto/table_stream.h"

enum { MOST_WARNED_COLUMNS = 3 };

static void warning_add(char warning[TABLE_WARNING_SIZE], const char *line) {
  size_t size = strlen(warning);
  snprintf(warning + size, TABLE_WARNING_SIZE - size, size > 0 ? "\n%s" : "%s", line);
}

void table_warn_of_types(const struct table_reader *reader, char warning[TABLE_WARNING_SIZE]) {
  char line[256];
  if (reader->header_doubt) {
    snprintf(line, sizeof line,
             "took line %" PRIu64
             " for a header, %s; if it is a row, give --no-header, and if not, --header",
             reader->head.header_line, reader->header_doubt);
    warning_add(warning, line);
  }
  uint32_t unclear = 0;
  for (uint32_t place = 0; place < reader->schema.column_count; place++) {
    uint32_t field = reader->chosen[place];
    const char *why = column_infer(reader->fits[field], &reader->schema.options).warning;
    if (!why || ++unclear > MOST_WARNED_COLUMNS) continue;
    snprintf(line, sizeof line, "column %s %s", quotation_of(reader->names[field].text).text, why);
    warning_add(warning, line);
  }
  if (unclear <= MOST_WARNED_COLUMNS) return;
  snprintf(line, sizeof line, "and so for %" PRIu32 " more", unclear - MOST_WARNED_COLUMNS);
  warning_add(warning, line);
}

void table_warn_of_rows(uint64_t dropped_count, char warning[TABLE_WARNING_SIZE]) {
  if (dropped_count == 0) return;
  char line[256];
  snprintf(line, sizeof line,
           "dropped %" PRIu64
           " %s the header; --empty keep makes a row of bare separators a row "
           "of nulls",
           dropped_count,
           dropped_count == 1 ? "row that is blank or repeats" : "rows that are blank or repeat");
  warning_add(warning, line);
}

size_t schema_message_room(size_t field_count, size_t name_bytes) {
  return sizeof(struct table_header) +
         field_count * (sizeof(uint32_t) + 2 * (size_t)TYPE_TEXT_ROOM) + name_bytes +
         TABLE_WARNING_SIZE;
}

void schema_message_write(struct table_reader *reader) {
  uint32_t count = reader->schema.column_count;
  memset(reader->message, 0, reader->message_room);  // no field has children
  char *to = (char *)reader->message + sizeof(struct table_header) + count * sizeof(uint32_t);
  for (uint32_t place = 0; place < count; place++) {
    to = stpcpy(to, reader->names[reader->chosen[place]].text) + 1;
    type_name(table_column(reader, place)->type, to);
    to += strlen(to) + 1;
    type_format(table_column(reader, place)->type, to);
    to += strlen(to) + 1;
  }
  if (reader->run.pass == TABLE_WRITE) table_warn_of_types(reader, to);
  reader->message_size = (uint8_t *)to + strlen(to) + 1 - reader->message;
  *(struct table_header *)reader->message =
      (struct table_header){reader->message_size, TABLE_SCHEMA, .field_count = count};
}
