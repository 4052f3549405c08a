// What one file of a set is told of the others, and what it tells them.
#include "daemon/operators/table/format.h"

const char *fact_take(const struct table_reader *reader, struct text *facts) {
  for (const char *fact; (fact = list_take(facts));) {
    if (*fact == reader->format->tag) return fact + 1;
  }
  return NULL;
}

bool table_is_foreign(const struct table_reader *reader) {
  struct text known = reader->options->known;
  return known.size > 0 && *known.data != (uint8_t)reader->format->tag;
}

enum progress table_recall(struct table_reader *reader, struct failure *failure) {
  if (reader->options->step == SET_NONE) return PROGRESS_DONE;
  return reader->format->recall(reader, failure);
}

bool table_find_news(struct table_reader *reader, struct text *news, struct failure *failure) {
  char *bytes = NULL;
  size_t size = 0;
  *news = (struct text){0};
  FILE *stream = open_memstream(&bytes, &size);
  if (!stream) return fail_memory(failure);
  bool is_found = reader->format->write_news(reader, stream, failure);
  bool is_whole = !ferror(stream);
  is_whole &= fclose(stream) == 0 && bytes;
  if (!is_found || !is_whole) {
    free(bytes);
    return is_found && fail_memory(failure);
  }
  *news = (struct text){(const uint8_t *)bytes, size};
  return true;
}
