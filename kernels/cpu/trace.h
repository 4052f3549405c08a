// A *trace* is a run of the DFA that notes one byte for each symbol: an *id* that says which output
// its rule has. It separates the states, which must be found in order, from the output, which
// vectors can then make at once.
#pragma once

#include "kernels/cpu/speculative.h"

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
  struct id_rules rules;  // in a small machine an id is state * 8 + symbol

  // With AVX2 a small machine takes a *gram* of four symbols at a step, as on the GPU. Byte s of a
  // gram's entry is the next state after state s, times 8, which is the shift that selects it from
  // the next entry.
  uint64_t *grams;  // by the number whose digits are the gram's symbols
  struct small small;

  transition *transitions;  // if there are no grams
};

// `rules` goes by state and symbol. A table with too many distinct outputs gets no ids at all.
// False if memory runs out. tracer_free is due either way.
bool tracer_build(struct tracer *tracer, const struct rule *rules, uint32_t state_count,
                  uint32_t symbol_count, const struct vector *vector);
void tracer_free(struct tracer *tracer);

// For these two, `symbols` is valid to the end of its last block, and `gram_indexes` is scratch
// with an entry for each four of them.

// Writes the ids, to the end of their last block, and returns the state after `count` symbols.
uint32_t tracer_run(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                    uint32_t state, struct predictor *predictor, uint32_t *gram_indexes,
                    uint8_t *ids);

// Takes each of `live` states of a machine with grams through the symbols.
void tracer_step_states(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                        uint32_t *gram_indexes, uint8_t *states, uint32_t live);
