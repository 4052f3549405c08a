// Finds the rule at every symbol. A small machine takes four symbols with one shift; any other goes
// by speculative.c.
#include "kernels/cpu/trace.h"

#include <stdlib.h>
#include <string.h>

uint32_t id_rules_add(struct id_rules *rules, const struct rule *rule) {
  struct rule wanted = *rule;
  for (uint32_t id = 0; id < rules->count; id++) {
    wanted.next = rules->of[id]->next;
    wanted.counter = rules->of[id]->counter;
    if (memcmp(&wanted, rules->of[id], sizeof wanted) == 0) return id;
  }
  if (rules->count == ID_COUNT) return ID_COUNT;
  rules->of[rules->count] = rule;
  return rules->count++;
}

// The entry for `first`'s symbols and then `second`'s.
static uint64_t gram_then(uint64_t first, uint64_t second, uint32_t state_count) {
  uint64_t both = 0;
  for (uint32_t shift = 0; shift < state_count * 8; shift += 8) {
    both |= (second >> (first >> shift & 0xff) & 0xff) << shift;
  }
  return both;
}

static bool build_grams(struct tracer *tracer, uint32_t radix) {
  const uint32_t states = tracer->state_count;
  const uint32_t pair_count = radix * radix;
  tracer->grams = malloc((size_t)pair_count * pair_count * sizeof *tracer->grams);
  if (!tracer->grams) return false;
  tracer->small.radix = radix;

  uint64_t singles[SMALL_LIMIT] = {0};
  for (uint32_t id = 0; id < tracer->rules.count; id++) {
    uint32_t state = id / SMALL_LIMIT;
    uint32_t symbol = id % SMALL_LIMIT % radix;
    const struct rule *rule = tracer->rules.of[id];
    tracer->small.by_id[id] = rule->next * SMALL_LIMIT;
    tracer->small.by_symbol[symbol] |= (uint32_t)rule->next << state * 4;
    singles[symbol] |= (uint64_t)rule->next * 8 << state * 8;
  }
  uint64_t pairs[SMALL_LIMIT * SMALL_LIMIT] = {0};
  for (uint32_t i = 0; i < pair_count; i++) {
    pairs[i] = gram_then(singles[i % radix], singles[i / radix], states);
  }
  for (uint32_t i = 0; i < pair_count * pair_count; i++) {
    tracer->grams[i] = gram_then(pairs[i % pair_count], pairs[i / pair_count], states);
  }
  return true;
}

static bool build_transitions(struct tracer *tracer, const struct rule *rules,
                              uint32_t symbol_count, bool is_small) {
  tracer->transitions = malloc(((size_t)tracer->state_count << 8) * sizeof *tracer->transitions);
  if (!tracer->transitions) return false;
  for (uint32_t state = 0; state < tracer->state_count; state++) {
    for (uint32_t symbol = 0; symbol < symbol_count; symbol++, rules++) {
      uint32_t id = is_small ? state * SMALL_LIMIT + symbol : id_rules_add(&tracer->rules, rules);
      if (id == ID_COUNT) {
        tracer->rules.count = 0;
        return true;
      }
      tracer->transitions[state << 8 | symbol] = (transition)(rules->next << 8 | id);
    }
  }
  return true;
}

bool tracer_build(struct tracer *tracer, const struct rule *rules, uint32_t state_count,
                  uint32_t symbol_count, const struct vector *vector) {
  *tracer = (struct tracer){.vector = vector, .state_count = state_count};
  bool is_small = state_count <= SMALL_LIMIT && symbol_count <= SMALL_LIMIT;
  if (is_small) tracer->rules.count = state_count * SMALL_LIMIT;
  for (uint32_t id = 0; id < tracer->rules.count; id++) {
    uint32_t symbol = id % SMALL_LIMIT % symbol_count;  // ids past the last symbol never occur
    tracer->rules.of[id] = &rules[id / SMALL_LIMIT * symbol_count + symbol];
  }
  return is_small && vector->has_avx2 ? build_grams(tracer, symbol_count)
                                      : build_transitions(tracer, rules, symbol_count, is_small);
}

void tracer_free(struct tracer *tracer) {
  free(tracer->grams);
  free(tracer->transitions);
}

TARGET_AVX2 static uint32_t run_by_grams(const struct tracer *tracer, const uint8_t *symbols,
                                         size_t count, uint32_t state, uint32_t *gram_indexes,
                                         uint8_t *ids) {
  const size_t blocks = blocks_for(count);
  const uint64_t *grams = tracer->grams;
  tracer->vector->index_grams(&tracer->small, symbols, blocks, gram_indexes);
  uint64_t shift = (uint64_t)state * 8;
  for (uint32_t *index = gram_indexes; index < gram_indexes + blocks * GRAMS_IN_BLOCK;) {
#pragma GCC unroll 16
    for (int i = 0; i < GRAMS_IN_BLOCK; i++) {
      uint64_t gram = grams[*index];
      *index++ = (uint32_t)shift;
      shift = gram >> shift % 64;
    }
  }
  tracer->vector->expand_grams(&tracer->small, symbols, gram_indexes, blocks, ids);
  return tracer->rules.of[ids[count - 1]]->next;
}

TARGET_AVX2 void tracer_step_states(const struct tracer *tracer, const uint8_t *symbols,
                                    size_t count, uint32_t *gram_indexes, uint8_t *states,
                                    uint32_t live) {
  tracer->vector->index_grams(&tracer->small, symbols, blocks_for(count), gram_indexes);
  for (uint32_t first = 0; first < live; first += 2) {
    uint64_t shifts[2] = {(uint64_t)states[first] * 8, (uint64_t)states[first + 1] * 8};
#pragma GCC unroll 8
    for (size_t i = 0; i < count / 4; i++) {
      uint64_t gram = tracer->grams[gram_indexes[i]];
      shifts[0] = gram >> shifts[0] % 64;
      shifts[1] = gram >> shifts[1] % 64;
    }
    for (uint32_t j = 0; j < 2; j++) {
      uint8_t row = (uint8_t)shifts[j];
      for (size_t i = count / 4 * 4; i < count; i++) row = tracer->small.by_id[row + symbols[i]];
      states[first + j] = row / SMALL_LIMIT;
    }
  }
}

uint32_t tracer_run(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                    uint32_t state, struct predictor *predictor, uint32_t *gram_indexes,
                    uint8_t *ids) {
  if (tracer->grams) return run_by_grams(tracer, symbols, count, state, gram_indexes, ids);
  memset(ids + count, 0, blocks_for(count) * BLOCK - count);
  return speculative_run(tracer->transitions, tracer->state_count, symbols, count, state, predictor,
                         ids);
}
