// Works out which bytes a program need not look at.
//
// In most programs most bytes are *skippable*: the letters and commas of a CSV row, say. In a state
// that *can skip*, a run of them is either dropped or copied, and the state after it depends on its
// last byte alone. All other bytes are *significant*, as is any byte with a context. The bytes to
// *visit* are then the significant ones, the byte after one that can lead to a state that cannot
// skip, and the byte before one whose rule depends on it.
//
// A visited byte that is itself skippable may still end in a state that cannot skip, as a space
// does after a closing quote. Its rule *extends the visit*: the next byte is needed too, though no
// mask has it.
#pragma once

#include "kernels/program.h"

enum skip {
  SKIP_NEVER,
  SKIP_DROPS,   // skippable bytes have no output
  SKIP_COPIES,  // each is its own output
};

struct skippable {
  bool any;                           // if not, every byte has to be visited
  bool by_class[256];                 // whether it is skippable
  uint8_t skips[PROGRAM_MAX_STATES];  // enum skip, by state
  uint8_t matches[256];               // enum match, by byte
};

void skippable_find(struct skippable *skippable, const struct program *program);

// Whether the rule differs from one value of the counter to another.
bool rule_reads_counter(const struct program *program, uint32_t state, uint32_t symbol);
