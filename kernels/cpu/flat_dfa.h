// A nested program with a `restart` byte, as one plain DFA for the prefilter.
//
// A stack of bounded depth is finite, so it can be part of the state. This DFA follows the program
// for as long as that has no output and its stack is shallow, which for a check of good lines is
// all the time. Anything else leads to a trap state.
#pragma once

#include "kernels/cpu/lookup.h"
#include "kernels/program.h"

// The table has a row for each stack and pair, and a column for each kind of byte. The pair is the
// program's state with the nest's. A flat state is the index of its row's first entry, so that a
// step is one addition and one load.
enum {
  FLAT_DEPTH = 7,  // each level doubles the table, which has about 2.2 MB for JSON
  FLAT_PAIRS = 64,
  FLAT_TRAP = 0,  // for good, after a byte that has output or that the table cannot follow
};

struct pair {
  uint8_t state, nest_state;
};

struct flat_dfa {
  uint32_t *nexts;                   // NULL if the program has no use for such a table
  struct lookup columns;             // by byte
  uint32_t width;                    // of a row
  uint32_t start, idle;              // flat states; the second lasts until the next restart
  bool is_idle[PROGRAM_MAX_STATES];  // by state: it is silent through the next restart
  uint32_t pair_count;
  struct pair pairs[FLAT_PAIRS];
};

// False if memory runs out. Else `nexts` is for the caller to free.
bool flat_dfa_build(struct flat_dfa *flat, const struct program *program);

// For any flat state but the trap and the idle one.
struct carry flat_carry(const struct flat_dfa *flat, uint32_t state, uint64_t position);
