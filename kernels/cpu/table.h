// A program in the forms that the CPU engine runs.
#pragma once

#include "kernels/backend.h"
#include "kernels/cpu/flat.h"
#include "kernels/cpu/guide.h"
#include "kernels/cpu/quiet.h"

enum action_flag {
  ACTION_STARTS = 1,   // RULE_STARTS
  ACTION_WIDE = 2,     // more than one byte or mark
  ACTION_SPECIAL = 4,  // fails, counts, is gated, or leaves the state unsettled with no visit due
  ACTION_GATED = 8,    // the rule depends on the counter
};

// In a table's own copy of the rules: a quiet byte leaves the state unsettled.
enum { RULE_LINGERS = 0x80 };

// A rule, as far as a walk can follow it without a branch.
struct action {
  uint8_t next;
  uint8_t flags;  // enum action_flag
  uint8_t bytes, marks;
  uint8_t keep, text;  // the output byte is input & keep | text
  uint8_t after;       // what to add to the mark
  int8_t copies_gap;   // -1 if the quiet bytes that follow are copied, else 0
};

// A small machine's next states for one symbol fit one word. Each is stored as the shift that
// selects it from the next symbol's word, so a step is one shift, and takes one cycle.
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
  uint64_t starts, fails, lingers;
  bool has_text;  // some rule's one byte is not the input
};

struct table {
  struct prepared prepared;
  const struct program *program;
  const struct vector *vector;
  bool is_literal;   // a search for the delimiter gives the marks
  bool has_context;  // some plane comes from the bytes
  bool lingers;      // a quiet byte can leave the state unsettled
  bool copies_gaps;  // some state copies quiet bytes
  bool can_sweep;
  struct quiet quiet;
  struct sieve loud;
  struct sieve nonzero;  // picks the bytes with a context, and both their neighbours

  // For walks, which a nested program does not take.
  uint32_t spacing;        // a state's place is state * spacing: SHIFT_BITS if small, else 1
  uint32_t stride;         // of `actions`
  struct action *actions;  // by symbol * stride + place
  uint64_t shifts[PROGRAM_MAX_SYMBOLS];
  uint8_t (*nexts)[FOLLOW_ROW];  // by symbol and state

  // For sweeps.
  struct rule *flagged_rules;  // the program's, with RULE_LINGERS
  struct lookup classes;
  struct guide guide;
  struct tracer tracer;  // not for a program with a counter of its own
  struct id_sets ids;
  struct lookup keeps, texts;  // by id, as in an action

  struct flat flat;  // for screens

  // For the pattern.
  struct sieve run_starts;     // where the pattern could match
  struct run_filter *filters;  // one for each 64 runs
};

static inline bool table_leaps(const struct table *table) {
  return table->guide.exists ? table->guide.tracer.leaps : table->tracer.leaps;
}

// NULL if memory runs out.
struct table *table_build(const struct program *program, const struct vector *vector);
void table_free(struct table *table);
