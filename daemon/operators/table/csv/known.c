// The columns of a set of CSV files, matched by name. A fact is a number in hexadecimal and a
// column's name. The number is twice a mask, plus 1 if the file leaves the decimal mark open.
#include <inttypes.h>
#include <string.h>

#include "daemon/operators/table/csv/csv.h"
#include "kernels/columns/infer.h"

enum { MASK_DIGITS = 6 };
_Static_assert(FITS_ALL < 1 << (4 * MASK_DIGITS - 1), "a mask needs more digits");

static size_t known_room(const struct table_options *options) {
  return smaller(list_count(options->known), TABLE_MOST_COLUMNS) + 1;
}

size_t known_size(const struct table_options *options) {
  enum { TREE_NODE_SIZE = 32 };
  enum { COLUMN_SIZE = sizeof(struct name) + sizeof(struct set_column) + 3 * sizeof(uint32_t) };
  if (options->step == SET_NONE) return 0;
  size_t room = known_room(options);
  return room * (COLUMN_SIZE + TREE_NODE_SIZE) + schema_message_room(room, options->known.size);
}

static bool known_add(struct known_columns *known, const char *fact, struct failure *failure) {
  char digits[MASK_DIGITS + 1] = "";
  if (strspn(fact, "0123456789abcdef") < MASK_DIGITS)
    return fail(failure, FAILURE_USAGE, "`known_types` holds what no job has given");
  memcpy(digits, fact, MASK_DIGITS);
  struct name *name = name_set_find(&known->name_set, fact + MASK_DIGITS);
  if (!name && known->count == TABLE_MOST_COLUMNS) {
    return fail(failure, FAILURE_LIMIT, "the files have more than %d columns in all",
                TABLE_MOST_COLUMNS);
  }
  if (!name) {
    name = &known->names[known->count];
    *name = (struct name){fact + MASK_DIGITS, .field = known->count};
    known->fits[known->count][0] = known->fits[known->count][1] = FITS_ALL;
    known->count++;
    if (!name_set_add(&known->name_set, name)) return fail_memory(failure);
  }
  uint32_t number = (uint32_t)strtoul(digits, NULL, 16);
  known->fits[name->field][number & 1] &= number >> 1;
  return true;
}

// The masks stay apart until a pass needs them, so that the header is judged by its own file alone.
// It has been judged by the time that the file is written.
enum progress csv_recall(struct table_reader *table, struct failure *failure) {
  struct known_columns *known = &csv_of(table)->known;
  size_t room = known_room(table->options);
  known->names = allocate(room * sizeof *known->names, failure);
  known->fits = allocate(room * sizeof *known->fits, failure);
  known->chosen = allocate(room * sizeof *known->chosen, failure);
  table->lineup = allocate(room * sizeof *table->lineup, failure);
  if (!known->names || !known->fits || !known->chosen || !table->lineup) return PROGRESS_FAILED;
  struct text facts = table->options->known;
  for (const char *fact; (fact = fact_take(table, &facts));) {
    if (!known_add(known, fact, failure)) return PROGRESS_FAILED;
  }
  table->needs_sample &= table->options->step != SET_WRITE;
  return PROGRESS_DONE;
}

void known_free(struct csv_reader *reader) {
  name_set_clear(&reader->known.name_set);
  free(reader->known.names);
  free(reader->known.fits);
  free(reader->known.chosen);
  free(reader->table.lineup);
}

static bool mark_is_open(const struct csv_reader *reader) {
  return reader->table.schema.options.spelling.mark == MARK_EITHER;
}

// A file with commas between its fields must not settle what 1.200 means in one with semicolons.
uint32_t known_fits(const struct csv_reader *reader, uint32_t index) {
  uint32_t fixed = reader->known.fits[index][0], open = reader->known.fits[index][1];
  bool is_unclear = column_infer(open, &reader->table.schema.options).warning;
  return is_unclear && (open & FITS_NUMBER) && fixed ? open : fixed & open;
}

static int32_t field_place(const struct csv_reader *reader, uint32_t field) {
  return reader->has_stand_in ? NOT_CHOSEN : reader->fields[field].place;
}

bool csv_write_news(struct table_reader *table, FILE *news, struct failure *failure) {
  (void)failure;
  const struct csv_reader *reader = csv_of(table);
  for (uint32_t field = 0; field < table->schema.field_count; field++) {
    const char *text = reader->names[field].text;
    const struct name *name = name_set_find(&reader->known.name_set, text);
    uint32_t fits = field_place(reader, field) == NOT_CHOSEN ? 0 : reader->fits[field];
    if (name && !(reader->known.fits[name->field][mark_is_open(reader)] & ~fits)) continue;
    fprintf(news, "%c%0*" PRIx32 "%s%c", table->format->tag, MASK_DIGITS,
            fits << 1 | mark_is_open(reader), text, '\0');
  }
  return true;
}

static bool known_has_name(const struct known_columns *known, const char *flag, const char *text,
                           struct failure *failure) {
  return name_set_find(&known->name_set, text) ||
         names_refuse(known->names, known->count, flag, text, failure);
}

// Files with no fields make a table of nothing, whatever columns were asked for.
bool known_has_names(const struct csv_reader *reader, struct failure *failure) {
  const struct known_columns *known = &reader->known;
  struct text columns = reader->table.options->columns, types = reader->table.options->types;
  if (known->count == 0) return true;
  for (const char *name; (name = list_take(&columns));) {
    if (!known_has_name(known, "--columns", name, failure)) return false;
  }
  for (const char *name; (name = list_take(&types)); list_take(&types)) {
    if (strcmp(name, "*") != 0 && !known_has_name(known, "--type", name, failure)) return false;
  }
  return true;
}

static uint32_t known_choose(struct known_columns *known, struct text list) {
  uint32_t count = 0;
  for (; !list.data && count < known->count; count++) known->chosen[count] = count;
  for (const char *text; count < known->count && (text = list_take(&list));) {
    const struct name *name = name_set_find(&known->name_set, text);
    if (name) known->chosen[count++] = name->field;
  }
  return count;
}

// Fills in the type of each known column. The last that names it counts, then the last for "*".
static bool known_find_types(const struct csv_reader *reader, struct column_type *types,
                             struct failure *failure) {
  const struct known_columns *known = &reader->known;
  const char *for_others = NULL;
  for (struct text list = reader->table.options->types; list.size > 0;) {
    const char *text = list_take(&list), *type = list_take(&list);
    if (strcmp(text, "*") == 0) for_others = type;
  }
  for (uint32_t i = 0; i < known->count; i++) {
    types[i] = column_infer(known_fits(reader, i), &reader->table.schema.options).type;
    if (for_others && !csv_parse_type(for_others, &types[i], failure)) return false;
  }
  for (struct text list = reader->table.options->types; list.size > 0;) {
    const char *text = list_take(&list), *type = list_take(&list);
    const struct name *name = strcmp(text, "*") ? name_set_find(&known->name_set, text) : NULL;
    if (name && !csv_parse_type(type, &types[name->field], failure)) return false;
  }
  return true;
}

static struct set_column known_column(struct csv_reader *reader, uint32_t index,
                                      struct column_type type) {
  const char *text = reader->known.names[index].text;
  const struct name *own = name_set_find(&reader->name_set, text);
  if (!own) return (struct set_column){text, type, NOT_CHOSEN};
  // A pass that still learns goes by the files of its own kind, or its news would hold the others'.
  uint32_t all = known_fits(reader, index), alike = reader->known.fits[index][mark_is_open(reader)];
  bool learns = reader->table.run.pass != TABLE_WRITE;
  reader->fits[own->field] &= learns ? alike : all;
  if (learns && alike != all) reader->table.guess_is_wrong = true;
  return (struct set_column){text, type, field_place(reader, own->field)};
}

bool known_line_up(struct csv_reader *reader, struct failure *failure) {
  struct table_reader *table = &reader->table;
  struct known_columns *known = &reader->known;
  struct column_type *types = allocate((known->count + 1) * sizeof *types, failure);
  bool has_types = types && known_find_types(reader, types, failure);
  table->lineup_count = has_types ? known_choose(known, table->options->columns) : 0;
  for (uint32_t i = 0; i < table->lineup_count; i++) {
    table->lineup[i] = known_column(reader, known->chosen[i], types[known->chosen[i]]);
    table->lacks_columns |= table->lineup[i].place == NOT_CHOSEN;
  }
  free(types);
  return has_types;
}
