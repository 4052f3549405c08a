// The inside of the table operator.
//
// A task lists and joins its rows as any operator on records does. It then takes them in runs, each
// of which the engine converts, and which becomes one batch: run.c. A batch is packed straight into
// its slot if it fits one, and else goes out in pieces.
#pragma once

#include "daemon/operators/records/records.h"
#include "daemon/operators/table/name_set.h"
#include "daemon/operators/table/quotation.h"
#include "daemon/operators/table/reader.h"

struct table_reader {
  const struct table_options *options;
  const struct operator_setup *setup;
  struct charge charge;
  struct head head;  // with a header of its own, and nothing else that it points to

  // Each of these arrays has an item for each field.
  struct schema schema;
  struct column *fields;
  uint32_t *chosen;
  struct name *names;
  _Atomic uint32_t *fits;  // of all the rows that have been read, or 0 if the type is given

  struct name_set name_set;
  char *name_texts;
  const char *header_doubt;  // why the first row may be data, where no flag says, or NULL

  size_t sampled_size;
  uint64_t sampled_up_to;  // the end of the last row
  bool has_seen_all, sample_has_fault;

  struct table_run run;
  struct prepared_schema *prepared;
  uint8_t *message;  // the schema, for the client
  size_t message_size, message_room;
  atomic_bool guess_is_wrong;
};

static inline const struct column *table_column(const struct table_reader *reader, uint32_t place) {
  return &reader->fields[reader->chosen[place]];
}

// names.c. The first is at least what the second allocates.
size_t names_size(const struct table_options *options, const struct head *head);
bool names_make(struct table_reader *reader, struct failure *failure);
void names_free(struct table_reader *reader);
bool names_find(const struct table_reader *reader, const char *flag, const char *text,
                uint32_t *field, struct failure *failure);

// reader.c. Gives each inferred field the type that its mask gives now.
void table_update_types(struct table_reader *reader);

// Joins a conversion's masks to the reader's, and returns whether the columns' types stand by them.
bool table_note_fits(struct table_reader *reader, const struct schema *schema,
                     const struct column_tally *tallies);

// message.c.
size_t schema_message_room(size_t field_count, size_t name_bytes);
void schema_message_write(struct table_reader *reader);

// explain.c. The row is one whose verdict gave `reason`.
void table_explain(const struct table_reader *reader, struct slice row, uint8_t *shadow,
                   enum fault reason, char explanation[EXPLANATION_SIZE]);

// A field's value as a parser takes it.
static inline struct raw_cell row_take_cell(struct row_reader *row,
                                            const struct row_syntax *syntax) {
  struct field field = field_take(row, syntax);
  if (field.doubled > 0) field_undouble(&field, row, (uint8_t)syntax->quote);
  return field.cell;
}

// Bytes of the result that still have to go into slots.
struct pending {
  const uint8_t *bytes;
  size_t size;
};

enum table_step { TABLE_FIND, TABLE_LIST, TABLE_JOIN, TABLE_CONVERT, TABLE_REPORT };

struct table_state {
  struct placement placement;
  enum table_step step;
  bool has_begun;
  struct round round;   // its verdict counts the rows that runs have taken
  size_t limit;         // of the round's rows that they may take
  bool stops_at_limit;  // as the row there is too long
  struct pending pending;
  struct held heap;  // for a run that the notes have no room for

  uint8_t reason;  // of the row that stops the job, or 0 if that is too long
  uint64_t row_count, bad_count, dropped_count, nulled_count;
};

struct table_operator {
  struct job_operator base;
  struct records records;
  struct table_reader *reader;
};

// run.c. The first takes the round's next rows.
enum progress run_take(struct table_reader *reader, struct task *task);
enum progress pending_write(struct sink *sink, struct task *task);
