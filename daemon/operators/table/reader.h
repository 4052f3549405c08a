// What a table job knows of its columns, from its head to its end. Only one stage or one pass uses
// it at a time.
#pragma once

#include "daemon/operators/operators.h"
#include "daemon/sinks/gpu_parts.h"
#include "kernels/columns/schema.h"

enum { TABLE_SAMPLE_SIZE = 64 * 1024, TABLE_WARNING_SIZE = 1024 };

// What a job does whose file is one of a set, as the protocol numbers it.
enum set_step { SET_NONE, SET_SAMPLE, SET_SURVEY, SET_GUESS, SET_WRITE, SET_STEPS };

// In a list, a NUL ends each text. Its `data` is NULL if it is not given.
struct table_options {
  struct text columns, names;
  struct text types;              // a name, its type, a name, its type and so on
  struct value_options values;    // with MARK_EITHER, the separator has a say in the mark
  bool says_header, says_fields;  // a flag has settled that
  uint64_t range_end;
  bool pads, keeps_empty, refuses_groups, is_whole, on_gpu;
  bool is_for_schema;         // it may not read all rows, so no bad one fails it
  bool drops_names;           // it only judges the header, so they may be any bytes
  const char *source_column;  // or NULL
  struct text source_name;
  enum set_step step;
  struct text known;  // a list of the facts that other files of the set have shown
};

// The first text of a list, or NULL.
const char *list_take(struct text *list);
size_t list_count(struct text list);

uint32_t table_field_count(const struct table_options *options, const struct head *head);

struct table_reader;

// The options and the setup must outlive it. It may be blocked for memory.
enum progress table_reader_create(struct table_reader **reader, const struct table_options *options,
                                  const struct operator_setup *setup, struct failure *failure);
void table_reader_destroy(struct table_reader *reader);

// Whether a head that was read again is the one that the reader was made from.
bool table_has_head(const struct table_reader *reader, const struct head *head);

// Takes in the known facts, before all else. It may be blocked for memory.
enum progress table_recall(struct table_reader *reader, struct failure *failure);

// Whether those are of the other format.
bool table_is_foreign(const struct table_reader *reader);

// The facts that this file adds, for the caller to free. Their `data` is NULL only after a failure.
bool table_find_news(struct table_reader *reader, struct text *news, struct failure *failure);

// Infers types from the whole rows of a sample, which starts at the head's end. A later one must
// be longer, and only its new rows are read. It may take several calls.
bool table_needs_sample(const struct table_reader *reader);
enum progress table_take_sample(struct table_reader *reader, struct engine *cpu,
                                const struct chunk *sample, struct failure *failure);
size_t table_sampled_size(const struct table_reader *reader);

// Whether it holds what ends any pass, such as a quote that is never closed or too long a row.
bool table_sample_has_fault(const struct table_reader *reader);

// It takes a whole row, if there is any, and for JSON a last step with nothing new in it.
bool table_has_sampled_enough(struct table_reader *reader);

// Fails if no flag says that there is a header, and it fits the sample's types.
bool table_judge_header(struct table_reader *reader, struct failure *failure);

// Whether the rest of the input can change no type.
bool table_is_settled(struct table_reader *reader);

enum table_pass {
  TABLE_SURVEY,  // infers types, and writes nothing
  TABLE_GUESS,   // infers them too, and writes as long as the sample's types stand
  TABLE_WRITE,   // writes by the types so far
};

struct table_run {
  enum table_pass pass;
  struct engine *engine;
  bool is_on_gpu;
  struct gpu_parts *parts;
  uint64_t input_size;  // or 0 if it is not known
};

// Readies it for a pass of operator_table.
bool table_begin_pass(struct table_reader *reader, const struct table_run *run,
                      struct failure *failure);

// After a pass: whether that was a guess, and has written the right table.
bool table_guess_held(struct table_reader *reader);

// Each adds lines, as far as they fit. A schema that is no guess has the first two kinds in it.
void table_warn_of_header(const struct table_reader *reader, char warning[TABLE_WARNING_SIZE]);
void table_warn_of_types(const struct table_reader *reader, char warning[TABLE_WARNING_SIZE]);
void table_warn_of_rows(const struct table_reader *reader, const struct findings *findings,
                        char warning[TABLE_WARNING_SIZE]);
