// A trace has one byte for each symbol: an *id* that says which output its rule has. It separates
// the states, which must be found in order, from the output, which vectors can then make at once.
#pragma once

#include "kernels/cpu/hops.h"

// Rules by id.
struct id_rules {
  uint32_t count;
  const struct rule *of[ID_COUNT];
};

// The id of the first rule with the same output, which may be a new one; ID_COUNT if none is left.
uint32_t id_rules_add(struct id_rules *rules, const struct rule *rule);

struct tracer {
  const struct vector *vector;
  uint32_t state_count;
  struct id_rules rules;  // in a tiny machine an id is state * 8 + symbol

  // With AVX2 a tiny machine goes four symbols at a step. Byte s of a leap is the next state after
  // state s, times 8, which is the shift that selects it from the next leap.
  uint64_t *leaps;  // by group
  struct tiny tiny;

  hop *hops;  // if there are no leaps
};

// `rules` goes by state and symbol. A table with too many distinct outputs gets no ids at all.
// False if memory runs out. tracer_free is due either way.
bool tracer_build(struct tracer *tracer, const struct rule *rules, uint32_t state_count,
                  uint32_t symbol_count, const struct vector *vector);
void tracer_free(struct tracer *tracer);

// For these two, `symbols` is valid to the end of its last block, and `groups` is scratch with an
// entry for each four of them.

// Writes the ids, to the end of their last block, and returns the state after `count` symbols.
uint32_t tracer_run(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                    uint32_t state, struct hints *hints, uint32_t *groups, uint8_t *ids);

// Takes each of `live` states of a machine with leaps through the symbols.
void tracer_follow(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                   uint32_t *groups, uint8_t *states, uint32_t live);
