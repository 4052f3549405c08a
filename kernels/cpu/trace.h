// A trace has one byte for each symbol: an *id* that says which output its rule has. It separates
// the states, which must be found in order, from the output, which vectors can then make at once.
#pragma once

#include "kernels/cpu/vector.h"
#include "kernels/program.h"

// A step of a machine of any size.
struct hop {
  uint16_t row;  // the next state times the number of symbols
  uint16_t id;
};

struct tracer {
  const struct program *program;
  const struct vector *vector;
  uint32_t id_count;
  const struct rule *rules[ID_COUNT];  // by id

  // A tiny machine goes four symbols at a step. Byte s of a leap is the next state after state s,
  // times 8, which is the shift that selects it from the next leap. An id is state * 8 + symbol.
  uint64_t *leaps;  // by group
  struct tiny tiny;

  struct hop *hops;  // for other machines, by row + symbol
};

// Leaves id_count at 0 for a program with a counter, or with too many distinct outputs.
// False if memory runs out. tracer_free is due either way.
bool tracer_build(struct tracer *tracer, const struct program *program,
                  const struct vector *vector);
void tracer_free(struct tracer *tracer);

// For these two, `symbols` is valid to the end of its last block, and `groups` is scratch with an
// entry for each four of them.

// Writes the ids, to the end of their last block, and returns the state after `count` symbols.
uint32_t tracer_run(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                    uint32_t state, uint32_t *groups, uint8_t *ids);

// Takes each of `live` states of a machine with leaps through the symbols.
void tracer_follow(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                   uint32_t *groups, uint8_t *states, uint32_t live);
