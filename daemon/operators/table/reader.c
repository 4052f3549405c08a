// A table's columns: which are chosen, and the types that they are given or that they fit so far.
#include <inttypes.h>
#include <string.h>

#include "daemon/operators/table/internal.h"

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

uint32_t table_field_count(const struct table_options *options, const struct head *head) {
  return options->names.data ? (uint32_t)list_count(options->names) : head->fields;
}

static struct row_syntax syntax_of(struct dialect dialect) {
  _Static_assert((int)SEPARATOR_MOST_BYTES == TOKEN_MAX_SIZE && NO_BYTE == -1, "they differ");
  struct row_syntax syntax = {
      .separator_size = dialect.separator.size,
      .quote = dialect.quote,
      .escape = dialect.escape,
      .quote_escape = dialect.quote_escape,
      .skips_spaces = dialect.skip_spaces,
      .is_loose = dialect.quoting == QUOTING_LOOSE,
      .is_by_line = dialect.quoting == QUOTING_LINE,
  };
  memcpy(syntax.separator, dialect.separator.bytes, sizeof syntax.separator);
  return syntax;
}

static void reader_set_schema(struct table_reader *reader) {
  const struct table_options *options = reader->options;
  const struct head *head = &reader->head;
  struct dialect dialect = dialect_settled(head->dialect);
  uint32_t field_count = table_field_count(options, head);
  reader->schema = (struct schema){
      .syntax = syntax_of(dialect),
      .options = options->values,
      .header = {head->header.data, head->header.data + head->header_content_size},
      .allows_spare = dialect.spare_field_after == field_count,
      .pads = options->pads,
      .keeps_empty = options->keeps_empty,
      .nulls_unfit = reader->setup->check.invalid == INVALID_NULL,
      .field_count = field_count,
      .chosen = reader->chosen,
  };
  struct value_options by_separator;
  value_options_init(&by_separator,
                     dialect.separator.size == 1 ? dialect.separator.bytes[0] : NO_BYTE);
  struct spelling *spelling = &reader->schema.options.spelling;
  if (spelling->mark == MARK_EITHER) spelling->mark = by_separator.spelling.mark;
}

static bool reader_choose(struct table_reader *reader, struct failure *failure) {
  struct schema *schema = &reader->schema;
  struct text list = reader->options->columns;
  for (uint32_t field = 0; !list.data && field < schema->field_count; field++)
    reader->chosen[schema->column_count++] = field;
  for (const char *name; (name = list_take(&list));) {
    uint32_t field;
    if (!names_find(reader, "--columns", name, &field, failure)) return false;
    if (reader->fields[field].place++ > 0)
      return fail(failure, FAILURE_USAGE, "--columns has %s twice", quotation_of(name).text);
    reader->chosen[schema->column_count++] = field;
  }
  return true;
}

static bool reader_give_type(struct table_reader *reader, uint32_t field, const char *name,
                             struct failure *failure) {
  struct column_type type;
  if (!type_parse(name, &type, failure)) return false;
  column_set_type(&reader->fields[field], type, &reader->schema.options);
  reader->fits[field] = 0;
  return true;
}

// The last type that names a column counts, and then the last for "*".
static bool reader_give_types(struct table_reader *reader, struct failure *failure) {
  const char *for_others = NULL;
  for (struct text list = reader->options->types; list.size > 0;) {
    const char *name = list_take(&list), *type = list_take(&list);
    uint32_t field;
    if (strcmp(name, "*") == 0) {
      for_others = type;
    } else if (!names_find(reader, "--type", name, &field, failure) ||
               !reader_give_type(reader, field, type, failure)) {
      return false;
    }
  }
  for (uint32_t field = 0; for_others && field < reader->schema.field_count; field++) {
    if (reader->fits[field] && !reader_give_type(reader, field, for_others, failure)) return false;
  }
  return true;
}

static bool reader_allocate(struct table_reader *reader, size_t count, struct failure *failure) {
  const struct head *head = reader->setup->head;
  uint8_t *header = allocate(head->header.size + 1, failure);
  if (header && head->header.data) memcpy(header, head->header.data, head->header.size);
  reader->head = *head;
  reader->head.header.data = header;
  reader->fields = allocate((count + 1) * sizeof *reader->fields, failure);
  reader->chosen = allocate((count + 1) * sizeof *reader->chosen, failure);
  reader->names = allocate((count + 1) * sizeof *reader->names, failure);
  reader->fits = allocate((count + 1) * sizeof *reader->fits, failure);
  reader->message = allocate(reader->message_room, failure);
  return header && reader->fields && reader->chosen && reader->names && reader->fits &&
         reader->message;
}

// An input with no fields is a table of nothing, whatever columns were asked for.
static bool reader_init(struct table_reader *reader, size_t count, struct failure *failure) {
  if (!reader_allocate(reader, count, failure)) return false;
  reader_set_schema(reader);
  for (size_t field = 0; field < count; field++) reader->fits[field] = FITS_ALL;
  table_update_types(reader);
  if (count > 0 && !(names_make(reader, failure) && reader_choose(reader, failure) &&
                     reader_give_types(reader, failure))) {
    return false;
  }
  schema_measure(&reader->schema, reader->fields);
  return true;
}

enum progress table_reader_create(struct table_reader **reader, const struct table_options *options,
                                  const struct operator_setup *setup, struct failure *failure) {
  enum { FIELD_SIZE = sizeof(struct column) + sizeof(struct name) + 2 * sizeof(uint32_t) };
  size_t count = table_field_count(options, setup->head), names = names_size(options, setup->head);
  if (count > TABLE_MOST_COLUMNS) {
    fail(failure, FAILURE_LIMIT, "the rows have %zu fields, and a table can have %d columns", count,
         TABLE_MOST_COLUMNS);
    return PROGRESS_FAILED;
  }
  struct table_reader made = {options, setup, holder_charge(setup->holder),
                              .message_room = schema_message_room(count, names)};
  size_t size = setup->head->header.size + names + made.message_room + count * FIELD_SIZE;
  if (!charge_try(&made.charge, size, PRIORITY_SLOT)) return PROGRESS_BLOCKED;
  *reader = allocate(sizeof made, failure);
  if (!*reader) {
    charge_refund(&made.charge);
    return PROGRESS_FAILED;
  }
  memcpy(*reader, &made, sizeof made);
  return reader_init(*reader, count, failure) ? PROGRESS_DONE : PROGRESS_FAILED;
}

void table_reader_destroy(struct table_reader *reader) {
  if (!reader) return;
  prepared_schema_free(reader->prepared);
  names_free(reader);
  free((void *)reader->head.header.data);
  free(reader->fields);
  free(reader->chosen);
  free(reader->names);
  free((void *)reader->fits);
  free(reader->message);
  charge_refund(&reader->charge);
  free(reader);
}

bool table_has_head(const struct table_reader *reader, const struct head *head) {
  const struct head *own = &reader->head;
  return own->begin == head->begin && own->fields == head->fields &&
         dialect_equals(&own->dialect, &head->dialect);
}

// A mask that has come to 0 makes text, and so stands for a type as good as given.
void table_update_types(struct table_reader *reader) {
  for (uint32_t field = 0; field < reader->schema.field_count; field++) {
    struct column *column = &reader->fields[field];
    if (column->fits != reader->fits[field])
      column_set_fits(column, reader->fits[field], &reader->schema.options);
  }
}

bool table_note_fits(struct table_reader *reader, const struct schema *schema,
                     const struct column_tally *tallies) {
  bool stand = true;
  for (uint32_t place = 0; place < schema->column_count; place++) {
    uint32_t field = schema->chosen[place], fits = tallies[place].fits;
    if (reader->fits[field] & ~fits) reader->fits[field] &= fits;
    stand = stand && column_stands(&schema->fields[field], fits, &schema->options);
  }
  return stand;
}

bool table_is_settled(const struct table_reader *reader) {
  uint32_t fits = 0;
  for (uint32_t place = 0; place < reader->schema.column_count; place++)
    fits |= reader->fits[reader->chosen[place]];
  return fits == 0 || reader->has_seen_all;
}

bool table_guess_held(const struct table_reader *reader) {
  bool held = reader->run.pass == TABLE_GUESS && !reader->guess_is_wrong;
  for (uint32_t place = 0; held && place < reader->schema.column_count; place++) {
    held = column_stands(table_column(reader, place), reader->fits[reader->chosen[place]],
                         &reader->schema.options);
  }
  return held;
}

bool table_begin_pass(struct table_reader *reader, const struct table_run *run,
                      struct failure *failure) {
  reader->run = *run;
  reader->guess_is_wrong = false;
  table_update_types(reader);
  for (uint32_t field = 0; run->pass == TABLE_WRITE && field < reader->schema.field_count;
       field++) {
    struct column *column = &reader->fields[field];
    if (type_is_text(column->type)) column->fits = 0;  // so that no cell is tried as a number
  }
  schema_measure(&reader->schema, reader->fields);
  schema_message_write(reader);
  prepared_schema_free(reader->prepared);
  reader->prepared = engine_prepare_schema(run->engine, &reader->schema, failure);
  return reader->prepared != NULL;
}
