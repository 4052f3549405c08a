// A reader of CSV: its fields, their names, and what each fits.
#pragma once

#include "daemon/operators/table/format.h"
#include "daemon/operators/table/name_set.h"

// The columns that are known of a set, in the order in which they first appear.
struct known_columns {
  struct name *names;
  struct name_set name_set;
  // In the files whose decimal mark is fixed, and in those where it is open. They are 0 if the type
  // is given, or if the column is not chosen.
  uint32_t (*fits)[2];
  uint32_t count;
  uint32_t *chosen;  // for each column of the lineup
};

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
  struct known_columns known;
  bool has_stand_in;  // it has none of the chosen columns, so an engine reads one that nobody gets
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

// Says that a flag has a name which is none of these.
bool names_refuse(const struct name *names, uint32_t count, const char *flag, const char *text,
                  struct failure *failure);

// known.c. The first is at least what the second allocates.
size_t known_size(const struct table_options *options);
enum progress csv_recall(struct table_reader *table, struct failure *failure);
uint32_t known_fits(const struct csv_reader *reader, uint32_t index);  // in all files
void known_free(struct csv_reader *reader);
bool csv_write_news(struct table_reader *table, FILE *news, struct failure *failure);

// Narrows the reader's masks by the known ones, and lines up the set's columns.
bool known_line_up(struct csv_reader *reader, struct failure *failure);

// Fails if a flag has a name that no file has shown.
bool known_has_names(const struct csv_reader *reader, struct failure *failure);

// reader.c. Gives each inferred field the type that its mask gives now.
void csv_update_types(struct csv_reader *reader);

bool csv_parse_type(const char *name, struct column_type *type, struct failure *failure);

// Joins a conversion's masks to the reader's, and returns whether the columns' types stand by them.
bool csv_note_fits(struct csv_reader *reader, const struct schema *schema,
                   const struct column_tally *tallies);

// The parts of table_csv that have files of their own.
enum progress csv_sample(struct table_reader *table, struct engine *cpu, const struct chunk *sample,
                         struct failure *failure);
bool csv_judge_header(struct table_reader *table, struct failure *failure);
void csv_warn_of_header(const struct table_reader *table, char warning[TABLE_WARNING_SIZE]);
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
