#include "daemon/operators/records/ending.h"

#include <string.h>

static bool format_is(const struct recipe *recipe, const char *name) {
  return recipe->format && strcmp(recipe->format, name) == 0;
}

bool records_are_bare(const struct recipe *recipe) {
  return format_is(recipe, "json") || format_is(recipe, "json-array");
}

static bool text_ends_with(struct text text, struct text ending) {
  return ending.size <= text.size &&
         memcmp(text.data + text.size - ending.size, ending.data, ending.size) == 0;
}

static bool last_byte_is_escaped(struct text record, int escape) {
  size_t count = 0;
  while (count + 1 < record.size && record.data[record.size - 2 - count] == escape) count++;
  return count % 2 == 1;
}

static bool row_has_line_end(struct text row, const struct dialect *dialect) {
  uint8_t last = row.size > 0 ? row.data[row.size - 1] : 0;
  return (last == '\n' || last == '\r') &&
         (dialect->escape == dialect->quote || !last_byte_is_escaped(row, dialect->escape));
}

// Nothing is known to end the records of a user's machine.
size_t record_write_ending(const struct recipe *recipe, struct text record, uint8_t *to) {
  static const struct text line_end = {(const uint8_t *)"\n", 1};
  struct text ending = recipe->delimiter.data ? recipe->delimiter : line_end;
  bool has_ending = format_is(recipe, "csv") ? row_has_line_end(record, &recipe->dialect)
                                             : text_ends_with(record, ending);
  if (has_ending || !recipe->format) return 0;
  memcpy(to, ending.data, ending.size);
  return ending.size;
}
