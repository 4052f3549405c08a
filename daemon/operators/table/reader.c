// A reader's life, whatever its format.
#include <string.h>

#include "daemon/operators/table/format.h"

// A first guess, which each conversion corrects: a cell for every 16 bytes.
enum { FIRST_LIST_DENSITY = DENSITY_UNIT / 16 };

const char *list_take(struct text *list) {
  if (list->size == 0) return NULL;
  const char *text = (const char *)list->data;
  size_t size = strlen(text) + 1;
  *list = (struct text){list->data + size, list->size - size};
  return text;
}

size_t list_count(struct text list) {
  size_t count = 0;
  while (list_take(&list)) count++;
  return count;
}

static bool reader_copy_head(struct table_reader *reader, struct failure *failure) {
  const struct head *head = reader->setup->head;
  uint8_t *header = allocate(head->header.size + 1, failure);
  if (header && head->header.data) memcpy(header, head->header.data, head->header.size);
  reader->head = *head;
  reader->head.header.data = header;
  return header != NULL;
}

enum progress table_reader_create(struct table_reader **reader, const struct table_options *options,
                                  const struct operator_setup *setup, struct failure *failure) {
  const struct table_format *format = setup->head->is_json ? &table_json : &table_csv;
  struct table_reader made = {format, options, setup, holder_charge(setup->holder),
                              .list_density = FIRST_LIST_DENSITY};
  size_t size;
  if (!format->measure(options, setup->head, &size, failure)) return PROGRESS_FAILED;
  if (!charge_try(&made.charge, size + setup->head->header.size, PRIORITY_SLOT))
    return PROGRESS_BLOCKED;
  *reader = allocate(format->size, failure);
  if (!*reader) {
    charge_refund(&made.charge);
    return PROGRESS_FAILED;
  }
  memcpy(*reader, &made, sizeof made);
  return reader_copy_head(*reader, failure) && format->open(*reader, failure) ? PROGRESS_DONE
                                                                              : PROGRESS_FAILED;
}

void table_reader_destroy(struct table_reader *reader) {
  if (!reader) return;
  prepared_schema_free(reader->prepared);
  reader->format->close(reader);
  free((void *)reader->head.header.data);
  free(reader->message);
  charge_refund(&reader->charge);
  free(reader);
}

bool table_has_head(const struct table_reader *reader, const struct head *head) {
  const struct head *own = &reader->head;
  return own->begin == head->begin && own->fields == head->fields &&
         own->is_json == head->is_json && dialect_equals(&own->dialect, &head->dialect);
}

bool table_is_settled(struct table_reader *reader) {
  return reader->has_seen_all || reader->format->is_settled(reader);
}

bool table_guess_held(struct table_reader *reader) {
  return reader->run.pass == TABLE_GUESS && !reader->guess_is_wrong &&
         reader->format->types_stand(reader);
}

bool table_begin_pass(struct table_reader *reader, const struct table_run *run,
                      struct failure *failure) {
  reader->run = *run;
  reader->guess_is_wrong = false;
  prepared_schema_free(reader->prepared);
  reader->prepared = NULL;
  if (!reader->format->plan(reader, failure)) return false;
  reader->prepared = engine_prepare_schema(run->engine, &reader->schema, failure);
  return reader->prepared != NULL;
}
