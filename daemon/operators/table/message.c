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

void table_warn_of_header(const struct table_reader *reader, char warning[TABLE_WARNING_SIZE]) {
  if (reader->format->warn_of_header) reader->format->warn_of_header(reader, warning);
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

static char *format_write(struct column_type type, char *to) {
  type_format(type, to);
  return to + strlen(to) + 1;
}

static char *flat_field_write(const char *name, struct column_type type, char *to) {
  to = stpcpy(to, name) + 1;
  type_name(type, to);
  return format_write(type, to + strlen(to) + 1);
}

static char *field_write(const struct table_reader *reader, uint32_t index, uint32_t *child_count,
                         char *to) {
  const struct schema *schema = &reader->schema;
  if (reader->lineup)
    return flat_field_write(reader->lineup[index].name, reader->lineup[index].type, to);
  to = reader->format->describe(reader, index, child_count, to) + 1;
  return format_write(schema->fields[schema->chosen[index]].type, to);
}

// Returns their end, or NULL.
static char *fields_write(const struct table_reader *reader, uint32_t *child_counts, char *to,
                          struct failure *failure) {
  const char *source = reader->options->source_column;
  uint32_t count = lineup_field_count(reader) - (source != NULL), children_left = 0;
  for (uint32_t index = 0; index < count; index++) {
    const char *name = to;
    to = field_write(reader, index, &child_counts[index], to);
    if (source && children_left == 0 && reader->run.pass != TABLE_SURVEY &&
        strcmp(name, source) == 0) {
      fail(failure, FAILURE_USAGE, "--source-column: the table has a column named %s already",
           quotation_of(source).text);
      return NULL;
    }
    children_left += child_counts[index] - (children_left > 0);
  }
  return source ? flat_field_write(source, (struct column_type){.kind = TYPE_STRING}, to) : to;
}

bool schema_message_write(struct table_reader *reader, size_t text_size, struct failure *failure) {
  uint32_t count = lineup_field_count(reader);
  if (reader->options->source_column) text_size += strlen(reader->options->source_column) + 1;
  free(reader->message);
  reader->message = allocate(schema_message_room(count, text_size), failure);
  if (!reader->message) return false;
  uint32_t *child_counts = (uint32_t *)(reader->message + sizeof(struct table_header));
  char *to = fields_write(reader, child_counts, (char *)(child_counts + count), failure);
  if (!to) return false;
  if (reader->run.pass == TABLE_WRITE) {
    table_warn_of_header(reader, to);
    table_warn_of_types(reader, to);
  }
  reader->message_size = (uint8_t *)to + strlen(to) + 1 - reader->message;
  *(struct table_header *)reader->message =
      (struct table_header){reader->message_size, TABLE_SCHEMA, .field_count = count};
  return true;
}
