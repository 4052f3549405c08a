// Traces a DFA of any size by speculation. Each step needs the last one's load, so a plain loop
// would wait six cycles for each symbol. This one interleaves several parts of the input, each from
// a predicted state that is verified afterwards.
#pragma once

#include "kernels/cpu/vector.h"
#include "kernels/program.h"

// By state << 8 | symbol: the next state << 8 | the rule's id. So a step only swaps the low byte.
typedef uint16_t transition;

// What states are predicted from. No result depends on it.
struct predictor {
  const uint64_t *sync_points;  // NULL, or a mask of symbols that tend to fix the next state
  uint8_t state_after[PROGRAM_MAX_SYMBOLS];  // each symbol, when last seen; may be another job's
};

// Writes `count` ids, and returns the state after them.
uint32_t speculative_run(const transition *transitions, uint32_t state_count,
                         const uint8_t *symbols, size_t count, uint32_t state,
                         struct predictor *predictor, uint8_t *ids);
