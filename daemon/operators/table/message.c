// What the client is told of a table: the schema's message, and warnings.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/operators/table/format.h"
#include "proto/table_stream.h"

void warning_add(char warning[TABLE_WARNING_SIZE], const char *line) {
  size_t size = strlen(warning);
  snprintf(warning + size, TABLE_WARNING_SIZE - size, size > 0 ? "\n%s" : "%s", line);
}

void table_warn_of_types(const struct table_reader *reader, char warning[TABLE_WARNING_SIZE]) {
  if (reader->format->warn_of_types) reader->format->warn_of_types(reader, warning);
}

void table_warn_of_rows(const struct table_reader *reader, const struct findings *findings,
                        char warning[TABLE_WARNING_SIZE]) {
  char line[256];
  uint64_t dropped = reader->head.is_json ? 0 : findings->dropped_count;
  snprintf(line, sizeof line,
           "dropped %" PRIu64
           " %s the header; --empty keep makes a row of bare separators a row of nulls",
           dropped,
           dropped == 1 ? "row that is blank or repeats" : "rows that are blank or repeat");
  if (dropped > 0) warning_add(warning, line);
  snprintf(
      line, sizeof line, "replaced %" PRIu64 " %s with U+FFFD", findings->replaced_count,
      findings->replaced_count == 1 ? "half of a surrogate pair" : "halves of surrogate pairs");
  if (findings->replaced_count > 0) warning_add(warning, line);
}

size_t schema_message_room(size_t field_count, size_t text_size) {
  return sizeof(struct table_header) +
         field_count * (sizeof(uint32_t) + 2 * (size_t)TYPE_TEXT_ROOM) + text_size +
         TABLE_WARNING_SIZE;
}

bool schema_message_write(struct table_reader *reader, size_t text_size, struct failure *failure) {
  const struct schema *schema = &reader->schema;
  free(reader->message);
  reader->message = allocate(schema_message_room(schema->column_count, text_size), failure);
  if (!reader->message) return false;
  uint32_t *child_counts = (uint32_t *)(reader->message + sizeof(struct table_header));
  char *to = (char *)(child_counts + schema->column_count);
  for (uint32_t place = 0; place < schema->column_count; place++) {
    to = reader->format->describe(reader, place, &child_counts[place], to) + 1;
    type_format(schema->fields[schema->chosen[place]].type, to);
    to += strlen(to) + 1;
  }
  if (reader->run.pass == TABLE_WRITE) table_warn_of_types(reader, to);
  reader->message_size = (uint8_t *)to + strlen(to) + 1 - reader->message;
  *(struct table_header *)reader->message = (struct table_header){
      reader->message_size, TABLE_SCHEMA, .field_count = schema->column_count};
  return true;
}
