// Works out which bytes a program need not look at.
//
// In most programs most bytes are *quiet*: the letters and commas of a CSV row, say. In a *settled*
// state, a run of them is either dropped or copied, and the state after it depends on its last byte
// alone. So a walk visits only the other, *loud* bytes; the byte after one that can unsettle the
// state; and the byte before one whose rule depends on it. A byte with a context is always loud.
#pragma once

#include "kernels/program.h"

enum gap {
  GAP_UNSETTLED,
  GAP_DROPS,   // quiet bytes have no output
  GAP_COPIES,  // each is its own output
};

struct quiet {
  bool any;                          // if not, every byte has to be visited
  bool is_quiet[256];                // by class
  uint8_t gaps[PROGRAM_MAX_STATES];  // enum gap, by state
  uint8_t picks[256];                // enum pick, by byte
};

void quiet_find(struct quiet *quiet, const struct program *program);

// Whether the rule differs from one value of the counter to another.
bool rule_is_gated(const struct program *program, uint32_t state, uint32_t symbol);
