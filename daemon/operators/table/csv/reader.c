// A CSV table's columns: which are chosen, and the types that they are given or that they fit so
// far.
#include <inttypes.h>
#include <string.h>

#include "daemon/operators/table/csv/csv.h"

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

static void reader_set_schema(struct csv_reader *reader) {
  const struct table_options *options = reader->table.options;
  const struct head *head = &reader->table.head;
  struct dialect dialect = dialect_settled(head->dialect);
  uint32_t field_count = table_field_count(options, head);
  reader->table.schema = (struct schema){
      .syntax = syntax_of(dialect),
      .options = options->values,
      .header = {head->header.data, head->header.data + head->header_content_size},
      .allows_spare = dialect.spare_field_after == field_count,
      .pads = options->pads,
      .keeps_empty = options->keeps_empty,
      .nulls_unfit = reader->table.setup->check.invalid == INVALID_NULL,
      .field_count = field_count,
      .chosen = reader->chosen,
  };
  struct value_options by_separator;
  value_options_init(&by_separator,
                     dialect.separator.size == 1 ? dialect.separator.bytes[0] : NO_BYTE);
  struct spelling *spelling = &reader->table.schema.options.spelling;
  if (spelling->mark == MARK_EITHER) spelling->mark = by_separator.spelling.mark;
}

// A name that this file lacks may be in another of its set.
static bool reader_may_lack(const struct csv_reader *reader, const char *flag, const char *name,
                            struct failure *failure) {
  return reader->table.options->step != SET_NONE ||
         names_refuse(reader->names, reader->table.schema.field_count, flag, name, failure);
}

static bool reader_choose(struct csv_reader *reader, struct failure *failure) {
  struct schema *schema = &reader->table.schema;
  struct text list = reader->table.options->columns;
  for (uint32_t field = 0; !list.data && field < schema->field_count; field++)
    reader->chosen[schema->column_count++] = field;
  for (const char *name; (name = list_take(&list));) {
    const struct name *own = name_set_find(&reader->name_set, name);
    if (!own && !reader_may_lack(reader, "--columns", name, failure)) return false;
    if (!own) continue;
    if (reader->fields[own->field].place++ > 0)
      return fail(failure, FAILURE_USAGE, "--columns has %s twice", quotation_of(name).text);
    reader->chosen[schema->column_count++] = own->field;
  }
  return true;
}

bool csv_parse_type(const char *name, struct column_type *type, struct failure *failure) {
  return type_parse(name, type, failure) &&
         (!type_is_nested(*type) ||
          fail(failure, FAILURE_USAGE, "only JSON has lists and structs"));
}

static bool reader_give_type(struct csv_reader *reader, uint32_t field, const char *name,
                             struct failure *failure) {
  struct column_type type;
  if (!csv_parse_type(name, &type, failure)) return false;
  column_set_type(&reader->fields[field], type, &reader->table.schema.options);
  reader->fits[field] = 0;
  return true;
}

// The last type that names a column counts, and then the last for "*".
static bool reader_give_types(struct csv_reader *reader, struct failure *failure) {
  const char *for_others = NULL;
  for (struct text list = reader->table.options->types; list.size > 0;) {
    const char *name = list_take(&list), *type = list_take(&list);
    const struct name *own = name_set_find(&reader->name_set, name);
    if (strcmp(name, "*") == 0) {
      for_others = type;
    } else if (own ? !reader_give_type(reader, own->field, type, failure)
                   : !reader_may_lack(reader, "--type", name, failure)) {
      return false;
    }
  }
  for (uint32_t field = 0; for_others && field < reader->table.schema.field_count; field++) {
    if (reader->fits[field] && !reader_give_type(reader, field, for_others, failure)) return false;
  }
  return true;
}

// Rows are counted by their cells, and any cell fits this type.
static bool reader_add_stand_in(struct csv_reader *reader, struct failure *failure) {
  if (reader->table.schema.column_count > 0) return true;
  reader->has_stand_in = true;
  reader->chosen[reader->table.schema.column_count++] = 0;
  return reader_give_type(reader, 0, "binary", failure);
}

// A mask that has come to 0 makes text, and so stands for a type as good as given.
void csv_update_types(struct csv_reader *reader) {
  for (uint32_t field = 0; field < reader->table.schema.field_count; field++) {
    struct column *column = &reader->fields[field];
    if (column->fits != reader->fits[field])
      column_set_fits(column, reader->fits[field], &reader->table.schema.options);
  }
}

static uint32_t fits_without_groups(uint32_t fits) {
  if (!(fits & FITS_NO_GROUPS)) fits &= ~FITS_NUMBER;
  if (!(fits >> FITS_COMMA_SHIFT & FITS_NO_GROUPS)) fits &= ~(FITS_NUMBER << FITS_COMMA_SHIFT);
  return fits_if(fits & FITS_ANY_TYPE, fits);
}

bool csv_note_fits(struct csv_reader *reader, const struct schema *schema,
                   const struct column_tally *tallies) {
  bool stand = true;
  for (uint32_t place = 0; place < schema->column_count; place++) {
    uint32_t field = schema->chosen[place], fits = tallies[place].fits;
    if (reader->table.options->refuses_groups) fits = fits_without_groups(fits);
    if (reader->fits[field] & ~fits) reader->fits[field] &= fits;
    stand = stand && column_stands(&schema->fields[field], fits, &schema->options);
  }
  return stand;
}

static bool csv_allocate(struct csv_reader *reader, size_t count, struct failure *failure) {
  reader->fields = allocate((count + 1) * sizeof *reader->fields, failure);
  reader->chosen = allocate((count + 1) * sizeof *reader->chosen, failure);
  reader->names = allocate((count + 1) * sizeof *reader->names, failure);
  reader->fits = allocate((count + 1) * sizeof *reader->fits, failure);
  return reader->fields && reader->chosen && reader->names && reader->fits;
}

static bool csv_measure(const struct table_options *options, const struct head *head, size_t *size,
                        struct failure *failure) {
  enum { FIELD_SIZE = sizeof(struct column) + sizeof(struct name) + 2 * sizeof(uint32_t) };
  size_t count = table_field_count(options, head), names = names_size(options, head);
  *size = names + schema_message_room(count, names) + count * FIELD_SIZE + known_size(options);
  return count <= TABLE_MOST_COLUMNS ||
         fail(failure, FAILURE_LIMIT, "the rows have %zu fields, and a table can have %d columns",
              count, TABLE_MOST_COLUMNS);
}

// An input with no fields is a table of nothing, whatever columns were asked for.
static bool csv_open(struct table_reader *table, struct failure *failure) {
  struct csv_reader *reader = csv_of(table);
  size_t count = table_field_count(table->options, &table->head);
  if (!csv_allocate(reader, count, failure)) return false;
  reader_set_schema(reader);
  for (size_t field = 0; field < count; field++) reader->fits[field] = FITS_ALL;
  csv_update_types(reader);
  if (count > 0 && !(names_make(reader, failure) && reader_choose(reader, failure) &&
                     reader_give_types(reader, failure) && reader_add_stand_in(reader, failure))) {
    return false;
  }
  schema_measure(&table->schema, reader->fields);
  table->needs_sample = count > 0 && !(table->options->says_header && table_is_settled(table));
  return true;
}

static void csv_close(struct table_reader *table) {
  struct csv_reader *reader = csv_of(table);
  names_free(reader);
  known_free(reader);
  free(reader->fields);
  free(reader->chosen);
  free(reader->names);
  free((void *)reader->fits);
}

static bool csv_is_settled(struct table_reader *table) {
  const struct csv_reader *reader = csv_of(table);
  uint32_t fits = 0;
  for (uint32_t place = 0; place < table->schema.column_count; place++)
    fits |= reader->fits[reader->chosen[place]];
  return fits == 0;
}

// Rows that are bad by their shape take no part.
static enum progress csv_infer(struct table_reader *table, struct task *task,
                               struct conversion *conversion) {
  if (conversion->found & ROW_SHAPE) {
    conversion->skips = ROW_SHAPE;
    if (!task_convert(task, table->prepared, conversion)) return PROGRESS_FAILED;
  }
  if (!csv_note_fits(csv_of(table), &table->schema, conversion->tallies))
    table->guess_is_wrong = true;
  return PROGRESS_DONE;
}

static bool csv_types_stand(struct table_reader *table) {
  const struct csv_reader *reader = csv_of(table);
  struct failure missing = {0};
  bool stand = known_has_names(reader, &missing);
  for (uint32_t place = 0; stand && place < table->schema.column_count; place++) {
    stand = column_stands(csv_column(reader, place), reader->fits[reader->chosen[place]],
                          &table->schema.options);
  }
  return stand;
}

static bool csv_plan(struct table_reader *table, struct failure *failure) {
  struct csv_reader *reader = csv_of(table);
  if (table->run.pass == TABLE_WRITE && !known_has_names(reader, failure)) return false;
  if (table->options->step != SET_NONE && !known_line_up(reader, failure)) return false;
  csv_update_types(reader);
  for (uint32_t field = 0; table->run.pass == TABLE_WRITE && field < table->schema.field_count;
       field++) {
    struct column *column = &reader->fields[field];
    if (type_is_text(column->type)) column->fits = 0;  // so that no cell is tried as a number
  }
  schema_measure(&table->schema, reader->fields);
  size_t text_size = names_size(table->options, &table->head) + table->options->known.size;
  return schema_message_write(table, text_size, failure);
}

static char *csv_describe(const struct table_reader *table, uint32_t place, uint32_t *child_count,
                          char *to) {
  const struct csv_reader *reader = csv_of(table);
  *child_count = 0;
  to = stpcpy(to, reader->names[reader->chosen[place]].text) + 1;
  type_name(csv_column(reader, place)->type, to);
  return to + strlen(to);
}

const struct table_format table_csv = {
    .size = sizeof(struct csv_reader),
    .tag = 'c',
    .measure = csv_measure,
    .open = csv_open,
    .close = csv_close,
    .sample = csv_sample,
    .judge_header = csv_judge_header,
    .is_settled = csv_is_settled,
    .plan = csv_plan,
    .describe = csv_describe,
    .infer = csv_infer,
    .types_stand = csv_types_stand,
    .explain = csv_explain,
    .recall = csv_recall,
    .write_news = csv_write_news,
    .warn_of_header = csv_warn_of_header,
    .warn_of_types = csv_warn_of_types,
};
