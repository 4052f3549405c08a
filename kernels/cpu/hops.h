// Traces a machine of any size. A plain loop would wait six cycles for each symbol, so this runs
// several parts of the input side by side, each from a guess that is checked afterwards.
#pragma once

#include "kernels/cpu/vector.h"
#include "kernels/program.h"

// By state << 8 | symbol: the next state << 8 | the rule's id. So a step only swaps the low byte.
typedef uint16_t hop;

// What guesses are made from. No result depends on it.
struct hints {
  const uint64_t *anchors;  // NULL, or a mask of symbols that are likely to settle the state
  uint8_t state_after[PROGRAM_MAX_SYMBOLS];  // each symbol, when last seen; may be another job's
};

// Writes `count` ids, and returns the state after them.
uint32_t hops_run(const hop *hops, uint32_t state_count, const uint8_t *symbols, size_t count,
                  uint32_t state, struct hints *hints, uint8_t *ids);
