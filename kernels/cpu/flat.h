// A nested program with a `restart` byte, flattened into one plain table for as long as it is
// silent and its stack is shallow. For a check of valid lines that is all the time.
#pragma once

#include "kernels/program.h"

// A flat state is stack * FLAT_PAIRS + pair. The pair is the program's state with the nest's. The
// stack is a 1 followed by its bits, the top one last.
enum {
  FLAT_DEPTH = 7,  // each level doubles the table, which has about 1.4 MB for JSON
  FLAT_PAIRS = 64,
  FLAT_TRAP = 0,  // for good, after a byte that has output or that the table cannot follow
  FLAT_IDLE = 1,  // until the next restart
  FLAT_START = FLAT_PAIRS,
};

struct pair {
  uint8_t state, nest_state;
};

struct flat {
  uint16_t *nexts;                   // NULL if the program has no use for such a table
  const uint16_t *columns[256];      // by byte, the next flat state by flat state
  bool is_idle[PROGRAM_MAX_STATES];  // by state: it is silent through the next restart
  uint32_t pair_count;
  struct pair pairs[FLAT_PAIRS];
};

// False if memory runs out. Else `nexts` is for the caller to free.
bool flat_build(struct flat *flat, const struct program *program);

// For any flat state but the trap and the idle one.
struct carry flat_carry(const struct flat *flat, uint32_t state, uint64_t position);
