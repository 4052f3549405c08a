// The names of a table's fields: from --names or the header, made whole and distinct.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "daemon/operators/table/csv/csv.h"

// A name may grow by "column16384", by a suffix, and by its NUL.
enum { NAME_GROWTH = 32 };

static size_t names_text_size(const struct table_options *options, const struct head *head) {
  size_t given = options->names.data ? options->names.size : head->header.size;
  return given + (size_t)table_field_count(options, head) * NAME_GROWTH;
}

size_t names_size(const struct table_options *options, const struct head *head) {
  enum { TREE_NODE_SIZE = 32 };
  return names_text_size(options, head) + head->header.size +
         (size_t)table_field_count(options, head) * TREE_NODE_SIZE;
}

// Leaves room behind it, and returns where the next goes.
static char *name_copy(struct csv_reader *reader, uint32_t field, struct slice text, char *to) {
  text = slice_trim(text);
  if (!slice_is_empty(text)) memcpy(to, text.at, slice_size(text));
  reader->names[field] = (struct name){to, field, .next_suffix = 2};
  return to + slice_size(text) + NAME_GROWTH;
}

static uint32_t header_count_fields(const struct csv_reader *reader, uint8_t *shadow) {
  struct row_reader row = row_reader_of(reader->table.schema.header, shadow);
  uint32_t count = 0;
  for (; !row.has_ended && count <= reader->table.schema.field_count; count++)
    field_take(&row, &reader->table.schema.syntax);
  return count;
}

// Names are checked one by one, since a separator, a quote or an escape need not be text.
static bool header_name_is_text(const struct csv_reader *reader, struct slice name,
                                struct failure *failure) {
  if (slice_is_empty(name) || reader->table.options->drops_names) return true;
  const char *fault = slice_is_utf8(name) ? NULL : "is not UTF-8";
  if (memchr(name.at, '\0', slice_size(name))) fault = "has a NUL";
  return !fault ||
         fail(failure, FAILURE_INPUT,
              "line %" PRIu64 ": the header %s; if the input has another encoding, give --encoding",
              reader->table.head.header_line, fault);
}

// The head has counted one field more than the header has only where that is R's.
static bool names_read_header(struct csv_reader *reader, struct failure *failure) {
  const struct schema *schema = &reader->table.schema;
  uint8_t *shadow = allocate(slice_size(schema->header) + 1, failure);
  if (!shadow) return false;
  bool has_row_names = !reader->table.options->says_fields &&
                       header_count_fields(reader, shadow) + 1 == schema->field_count;
  struct row_reader row = row_reader_of(schema->header, shadow);
  char *to = reader->name_texts;
  bool is_text = true;
  for (uint32_t field = 0; is_text && field < schema->field_count; field++) {
    bool is_named = field > 0 || !has_row_names;
    struct slice name = is_named ? row_take_cell(&row, &schema->syntax).text : (struct slice){0};
    is_text = header_name_is_text(reader, name, failure);
    to = name_copy(reader, field, name, to);
  }
  free(shadow);
  return is_text;
}

static bool names_read_list(struct csv_reader *reader, struct failure *failure) {
  struct text list = reader->table.options->names;
  char *to = reader->name_texts;
  for (uint32_t field = 0; field < reader->table.schema.field_count; field++) {
    const uint8_t *text = (const uint8_t *)list_take(&list);
    struct slice name = {text, list.data - 1};
    if (!slice_is_utf8(name)) return fail(failure, FAILURE_USAGE, "--names must be UTF-8");
    to = name_copy(reader, field, name, to);
  }
  return true;
}

// For a name that is empty, or that an earlier field has.
static void name_make_distinct(struct csv_reader *reader, struct name *name) {
  char *text = (char *)name->text;
  if (!*text) snprintf(text, NAME_GROWTH, "column%" PRIu32, name->field + 1);
  struct name *first = name_set_find(&reader->name_set, text);
  char *suffix = text + strlen(text);
  while (first && name_set_find(&reader->name_set, text))
    sprintf(suffix, "_%" PRIu32, first->next_suffix++);
}

// The names that the file has go into the tree first, so that no made-up one takes theirs.
bool names_make(struct csv_reader *reader, struct failure *failure) {
  reader->name_texts =
      allocate(names_text_size(reader->table.options, &reader->table.head) + 1, failure);
  if (!reader->name_texts) return false;
  if (!(reader->table.options->names.data ? names_read_list : names_read_header)(reader, failure))
    return false;
  struct name *end = reader->names + reader->table.schema.field_count;
  for (struct name *name = reader->names; name < end; name++) {
    if (*name->text && !name_set_add(&reader->name_set, name)) return fail_memory(failure);
  }
  for (struct name *name = reader->names; name < end; name++) {
    if (name_set_find(&reader->name_set, name->text) == name) continue;
    name_make_distinct(reader, name);
    if (!name_set_add(&reader->name_set, name)) return fail_memory(failure);
  }
  return true;
}

void names_free(struct csv_reader *reader) {
  name_set_clear(&reader->name_set);
  free(reader->name_texts);
}

bool names_refuse(const struct name *names, uint32_t count, const char *flag, const char *text,
                  struct failure *failure) {
  char list[320] = "";
  uint32_t listed = 0;
  for (size_t size = 0; listed < count; listed++) {
    struct quotation next = quotation_of(names[listed].text);
    if (size + strlen(next.text) + sizeof ", " > sizeof list) break;
    size += sprintf(list + size, listed ? ", %s" : "%s", next.text);
  }
  char rest[sizeof " and 16384 more" + 8] = "";
  if (listed < count) snprintf(rest, sizeof rest, " and %" PRIu32 " more", count - listed);
  return fail(failure, FAILURE_INPUT, "%s: no column is named %s; there are %s%s", flag,
              quotation_of(text).text, list, rest);
}
