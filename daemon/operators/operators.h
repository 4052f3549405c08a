// The kinds of operator, and all that a job tells one. To add one, write its file, declare its kind
// here, and name that in the table of results.
#pragma once

#include "daemon/operators/count_cache.h"
#include "daemon/sinks/sink.h"

enum invalid { INVALID_KEEP, INVALID_FAIL, INVALID_SKIP, INVALID_NULL, INVALID_CHOICES };

// What becomes of bad records.
struct check_options {
  enum invalid invalid;
  bool lists;  // they are the result
  bool rejects, explain;
};

enum { OPERATOR_MOST_PROGRAMS = 2 + MAX_CHECKS };

// It outlives the operator.
struct operator_setup {
  struct recipe recipe;     // as the head has settled it
  const struct head *head;  // NULL while only the first program is asked for
  enum layout layout;
  struct check_options check;
  uint64_t max_record_size;
  uint64_t range_begin, range_end;

  const struct runnable *programs;  // those that the kind listed
  const struct runnable *starts;    // marks where records start, if the kind or a range needs that
  struct sink *sink;                // or NULL
  struct count_cache *counts;       // in a job that counts first, else NULL
  struct table_reader *table;       // in a table job, else NULL
  struct holder *holder;
};

// What an operator has found, beyond its pass's tally.
struct findings {
  uint64_t bad_count;
  uint64_t dropped_count, nulled_count;  // of a table's rows, and of its cells
  uint64_t replaced_count;               // of halves of surrogate pairs
  uint32_t reason;                       // enum fault, if a bad record failed the pass
  struct summary summary;
};

// The first member of each operator's own struct.
struct job_operator {
  struct chunk_operator op;
  const struct operator_setup *setup;
  struct findings *findings;
};

struct operator_kind {
  struct operator_type type;
  size_t size;  // of its own struct, which starts as zeros
  bool needs_starts;

  // Each may be NULL. The first program is the one whose carry the pass hands on; by default it is
  // the recipe's own, and the only one.
  size_t (*list_programs)(const struct operator_setup *setup, struct blueprint *programs);
  void (*open)(struct job_operator *op);
  void (*close)(struct job_operator *op);
};

extern const struct operator_kind operator_summary;  // of a range, for any carry
extern const struct operator_kind operator_count;    // of what the program would write
extern const struct operator_kind operator_emit;     // writes that to the sink
extern const struct operator_kind operator_check;    // judges each record, and writes good and bad
extern const struct operator_kind operator_table;    // turns rows into columns
extern const struct operator_kind operator_idle;     // nothing, for a pass that only counts lines

// It stands in for operator_emit into a buffer, where the program only copies.
extern const struct operator_kind operator_copy;
bool program_only_copies(const struct program *program);

static inline struct job_operator *job_operator_of(struct chunk_operator *op) {
  return CONTAINER_OF(op, struct job_operator, op);
}

static inline struct blueprint blueprint_of(struct recipe recipe, enum shape shape, bool strip) {
  recipe.shape = shape;
  recipe.strip = strip;
  return (struct blueprint){.recipe = recipe};
}
