// What CSV and JSON each do for a table: they find its columns and types, and explain bad rows.
#pragma once

#include <stdio.h>

#include "daemon/operators/records/records.h"
#include "daemon/operators/table/quotation.h"
#include "daemon/operators/table/reader.h"

#define PIPE_ADVICE "; a pipe's types come from its first 64 MiB, so give --type"

// A density counts the cells inside lists for so many bytes of input.
enum { DENSITY_UNIT = 1024 };

// A column of a set's table. A file may have it in another place, or not at all.
struct set_column {
  const char *name;
  struct column_type type;
  int32_t place;  // in the schema that the engine runs, or NOT_CHOSEN
};

// Where the listing of a sample's rows goes on. Only the carry can say, since a row of a JSON array
// does not start in the state that the input does.
struct bookmark {
  struct carry carry;
  bool is_in_row;
  uint64_t row_start;
};

// The first member of each format's own reader.
struct table_reader {
  const struct table_format *format;
  const struct table_options *options;
  const struct operator_setup *setup;
  struct charge charge;
  struct head head;  // with a header of its own, and nothing else that it points to
  struct schema schema;
  struct set_column *lineup;  // the columns that the client gets, or NULL if they are the schema's
  uint32_t lineup_count;
  bool lacks_columns;  // of those

  size_t sampled_size;
  uint64_t sampled_up_to;  // the end of the last row
  struct bookmark bookmark;
  bool needs_sample, has_seen_all, sample_has_fault;
  bool sample_had_news;  // in its last step, so that a longer one is likely to have more

  struct table_run run;
  struct prepared_schema *prepared;
  uint8_t *message;  // the schema, for the client
  size_t message_size;
  atomic_bool guess_is_wrong;
  _Atomic uint64_t list_density;  // that the next run may expect
};

struct table_format {
  size_t size;  // of its own reader, which starts as zeros
  char tag;     // begins each of its facts

  // The memory that `open` will take.
  bool (*measure)(const struct table_options *options, const struct head *head, size_t *size,
                  struct failure *failure);
  bool (*open)(struct table_reader *reader, struct failure *failure);
  void (*close)(struct table_reader *reader);

  // As their namesakes in reader.h. The last three may be NULL.
  enum progress (*sample)(struct table_reader *reader, struct engine *cpu,
                          const struct chunk *sample, struct failure *failure);
  bool (*is_settled)(struct table_reader *reader);
  bool (*judge_header)(struct table_reader *reader, struct failure *failure);
  void (*warn_of_header)(const struct table_reader *reader, char warning[TABLE_WARNING_SIZE]);
  void (*warn_of_types)(const struct table_reader *reader, char warning[TABLE_WARNING_SIZE]);

  // For a file of a set. A fact is a text. Facts only ever add to what is known, so the news of
  // several files join by being put end to end. They come from the client, and may be any bytes.
  enum progress (*recall)(struct table_reader *reader, struct failure *failure);
  bool (*write_news)(struct table_reader *reader, FILE *news, struct failure *failure);

  // Makes the schema and its message for the next pass, from the types so far. For the message,
  // `describe` writes a field's name, a NUL and its type, and returns their end.
  bool (*plan)(struct table_reader *reader, struct failure *failure);
  char *(*describe)(const struct table_reader *reader, uint32_t place, uint32_t *child_count,
                    char *to);

  // Learns from a first conversion, beside other tasks, and may set `guess_is_wrong`. After the
  // pass, `types_stand` has the last word.
  enum progress (*infer)(struct table_reader *reader, struct task *task,
                         struct conversion *conversion);
  bool (*types_stand)(struct table_reader *reader);

  // The row is one whose verdict gave `reason`. It writes nothing if it finds no such fault.
  void (*explain)(const struct table_reader *reader, struct slice row, uint8_t *shadow,
                  enum fault reason, char explanation[EXPLANATION_SIZE]);
};

extern const struct table_format table_csv, table_json;

// set.c. The next of these facts that is of the reader's format, less its tag, or NULL.
const char *fact_take(const struct table_reader *reader, struct text *facts);

// lineup.c: from the engine's arrays to the client's, with the columns that no engine fills.
uint32_t lineup_field_count(const struct table_reader *reader);
uint64_t lineup_body_size(const struct table_reader *reader, uint64_t rows);

// Writes all of `arrays`, and what it adds behind the engine's body. Unless the reader has a
// lineup, those are the body's arrays too.
bool lineup_fill(const struct table_reader *reader, struct task *task, uint64_t rows,
                 const struct body *body, struct array_layout *arrays);

// message.c. `text_size` bounds the names, and the types as far as they are nested.
size_t schema_message_room(size_t field_count, size_t text_size);
bool schema_message_write(struct table_reader *reader, size_t text_size, struct failure *failure);
void warning_add(char warning[TABLE_WARNING_SIZE], const char *line);

// sample.c. Rows are listed so many at a time, and given to `take`, which moves `sampled_up_to`.
enum { SAMPLE_MOST_MARKS = 2 * OUTPUT_MIN_ROOM };

struct sampler {
  struct table_reader *reader;
  enum progress (*take)(struct sampler *sampler, const uint64_t *spans, size_t count);
  struct failure *failure;

  struct chunk chunk;
  struct lane *lane;
  struct held scratch;
  bool has_passed_range;
  uint64_t marks[SAMPLE_MOST_MARKS + 2 * RULE_MAX_OUTPUT];
};

enum progress sampler_run(struct sampler *sampler, struct engine *cpu, const struct chunk *sample);
enum progress sampler_reserve(struct sampler *sampler, size_t scratch_size);
