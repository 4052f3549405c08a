// A program in the forms that the CPU engine runs.
#pragma once

#include "kernels/backend.h"
#include "kernels/cpu/counter_dfa.h"
#include "kernels/cpu/flat_dfa.h"
#include "kernels/cpu/skippable.h"

enum action_flag {
  ACTION_STARTS = 1,         // RULE_STARTS
  ACTION_WIDE = 2,           // more than one byte or mark
  ACTION_SPECIAL = 4,        // fails, steps or reads the counter, or extends a visit
  ACTION_READS_COUNTER = 8,  // the rule depends on the counter
};

// A rule flag, in a table's own copy of the rules. See skippable.h.
enum { RULE_EXTENDS_VISIT = 0x80 };

// A rule, as far as a walk can follow it without a branch.
struct action {
  uint8_t next;
  uint8_t flags;  // enum action_flag
  uint8_t bytes, marks;
  uint8_t keep, text;     // the output byte is input & keep | text
  uint8_t after;          // what to add to the mark
  int8_t copies_skipped;  // -1 if the skippable bytes that follow are copied, else 0
};

// A shift-based DFA: with few states, the next ones for a symbol fit one word. Each is stored as
// the shift that selects it from the next symbol's word, so a step is one shift, and takes one
// cycle.
enum { SHIFT_BITS = 6, SHIFT_MAX_STATES = 64 / SHIFT_BITS };

// The runs of a pattern that can match, by their first few bytes. A bit stands for a run.
enum { FILTER_DEPTH = 4 };
struct run_filter {
  uint64_t runs[FILTER_DEPTH][256];
};

// Sets of ids, by what their rules do.
struct id_sets {
  const struct rule *const *rules;                          // by id
  uint64_t bytes[RULE_MAX_OUTPUT], marks[RULE_MAX_OUTPUT];  // [n]: makes more than n
  uint64_t starts, fails, extends_visits;
  bool has_text;  // some rule's one byte is not the input
};

struct table {
  struct prepared prepared;
  const struct program *program;
  const struct vector *vector;
  bool is_literal;      // a search for the delimiter gives the marks
  bool has_context;     // some plane comes from the bytes
  bool extends_visits;  // some rule has RULE_EXTENDS_VISIT
  bool copies_skipped;  // some state copies skippable bytes
  bool has_bulk_path;
  struct skippable skippable;
  struct nibble_set significant;
  struct nibble_set nonzero;  // matches the bytes with a context, and both their neighbours

  // For walks, which a nested program does not take.
  uint32_t spacing;        // SHIFT_BITS in a shift-based DFA, else 1
  uint32_t stride;         // of `actions`
  struct action *actions;  // by symbol * stride + state * spacing
  uint64_t shifts[PROGRAM_MAX_SYMBOLS];
  uint8_t (*nexts)[STATE_ROW];  // by symbol and state

  // For the bulk path.
  struct rule *flagged_rules;  // the program's, with RULE_EXTENDS_VISIT
  struct lookup classes;
  struct counter_dfa counter_dfa;
  struct tracer tracer;  // not for a program with a counter of its own
  struct id_sets ids;
  struct lookup keeps, texts;  // by id, as in an action

  struct flat_dfa flat;  // for the prefilter

  // For the pattern.
  struct nibble_set run_starts;  // where the pattern could match
  struct run_filter *filters;    // one for each 64 runs
};

static inline bool table_has_grams(const struct table *table) {
  return table->counter_dfa.exists ? table->counter_dfa.tracer.grams : table->tracer.grams;
}

// NULL if memory runs out.
struct table *table_build(const struct program *program, const struct vector *vector);
void table_free(struct table *table);
