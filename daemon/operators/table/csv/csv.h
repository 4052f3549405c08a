// A reader of CSV: its fields, their names, and what each fits.
#pragma once

#include "daemon/operators/table/format.h"
#include "daemon/operators/table/name_set.h"

struct csv_reader {
  struct table_reader table;

  // Each of these arrays has an item for each field.
  struct column *fields;
  uint32_t *chosen;
  struct name *names;
  _Atomic uint32_t *fits;  // of all the rows that have been read, or 0 if the type is given

  struct name_set name_set;
  char *name_texts;
  const char *header_doubt;  // why the first row may be data, where no flag says, or NULL
};

static inline struct csv_reader *csv_of(const struct table_reader *table) {
  return CONTAINER_OF(table, struct csv_reader, table);
}

static inline const struct column *csv_column(const struct csv_reader *reader, uint32_t place) {
  return &reader->fields[reader->chosen[place]];
}

// names.c. The first is at least what the second allocates.
size_t names_size(const struct table_options *options, const struct head *head);
bool names_make(struct csv_reader *reader, struct failure *failure);
void names_free(struct csv_reader *reader);
bool names_find(const struct csv_reader *reader, const char *flag, const char *text,
                uint32_t *field, struct failure *failure);

// reader.c. Gives each inferred field the type that its mask gives now.
void csv_update_types(struct csv_reader *reader);

// Joins a conversion's masks to the reader's, and returns whether the columns' types stand by them.
bool csv_note_fits(struct csv_reader *reader, const struct schema *schema,
                   const struct column_tally *tallies);

// The parts of table_csv that have files of their own.
enum progress csv_sample(struct table_reader *table, struct engine *cpu, const struct chunk *sample,
                         struct failure *failure);
bool csv_judge_header(struct table_reader *table, struct failure *failure);
void csv_warn_of_types(const struct table_reader *table, char warning[TABLE_WARNING_SIZE]);
void csv_explain(const struct table_reader *table, struct slice row, uint8_t *shadow,
                 enum fault reason, char explanation[EXPLANATION_SIZE]);

// A field's value as a parser takes it.
static inline struct raw_cell row_take_cell(struct row_reader *row,
                                            const struct row_syntax *syntax) {
  struct field field = field_take(row, syntax);
  if (field.doubled > 0) field_undouble(&field, row, (uint8_t)syntax->quote);
  return field.cell;
}
