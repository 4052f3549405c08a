// Finds the state at every symbol. A plain loop would wait five cycles for each. So a tiny machine
// leaps over four symbols with one shift, and any other runs several parts of the input side by
// side.
#include "kernels/cpu/trace.h"

#include <stdlib.h>
#include <string.h>

enum { PARTS = 8, SMALLEST_PART = 32 };

// The leap for `first`'s symbols and then `second`'s.
static uint64_t leap_then(uint64_t first, uint64_t second, uint32_t state_count) {
  uint64_t both = 0;
  for (uint32_t shift = 0; shift < state_count * 8; shift += 8) {
    both |= (second >> (first >> shift & 0xff) & 0xff) << shift;
  }
  return both;
}

static bool build_leaps(struct tracer *tracer) {
  const struct program *program = tracer->program;
  const uint32_t states = program->state_count;
  const uint32_t radix = program_symbol_count(program);
  const uint32_t pair_count = radix * radix;
  tracer->leaps = malloc((size_t)pair_count * pair_count * sizeof *tracer->leaps);
  if (!tracer->leaps) return false;
  tracer->tiny.radix = radix;
  tracer->id_count = states * TINY_LIMIT;

  uint64_t singles[TINY_LIMIT] = {0};
  for (uint32_t id = 0; id < tracer->id_count; id++) {
    uint32_t state = id / TINY_LIMIT;
    uint32_t symbol = id % TINY_LIMIT % radix;  // ids past the radix never occur
    const struct rule *rule = tracer->rules[id] = program_rule(program, state, symbol);
    tracer->tiny.by_id[id] = rule->next * TINY_LIMIT;
    tracer->tiny.by_symbol[symbol] |= (uint32_t)rule->next << state * 4;
    singles[symbol] |= (uint64_t)rule->next * 8 << state * 8;
  }
  uint64_t pairs[TINY_LIMIT * TINY_LIMIT] = {0};
  for (uint32_t i = 0; i < pair_count; i++) {
    pairs[i] = leap_then(singles[i % radix], singles[i / radix], states);
  }
  for (uint32_t i = 0; i < pair_count * pair_count; i++) {
    tracer->leaps[i] = leap_then(pairs[i % pair_count], pairs[i / pair_count], states);
  }
  return true;
}

// The id of the first rule that has the same output, or ID_COUNT if there is no id left.
static uint32_t id_for(struct tracer *tracer, const struct rule *rule) {
  struct rule wanted = *rule;
  for (uint32_t id = 0; id < tracer->id_count; id++) {
    wanted.next = tracer->rules[id]->next;
    if (memcmp(&wanted, tracer->rules[id], sizeof wanted) == 0) return id;
  }
  if (tracer->id_count == ID_COUNT) return ID_COUNT;
  tracer->rules[tracer->id_count] = rule;
  return tracer->id_count++;
}

static bool build_hops(struct tracer *tracer) {
  const struct program *program = tracer->program;
  const uint32_t symbols = program_symbol_count(program);
  tracer->hops = malloc((size_t)program->state_count * symbols * sizeof *tracer->hops);
  if (!tracer->hops) return false;
  for (uint32_t i = 0; i < program->state_count * symbols; i++) {
    tracer->hops[i] =
        (struct hop){program->rules[i].next * symbols, id_for(tracer, &program->rules[i])};
    if (tracer->hops[i].id == ID_COUNT) {
      tracer->id_count = 0;
      break;
    }
  }
  return true;
}

bool tracer_build(struct tracer *tracer, const struct program *program,
                  const struct vector *vector) {
  *tracer = (struct tracer){.program = program, .vector = vector};
  if (program->counts) return true;
  for (uint32_t i = 0; i < program->plane_count; i++) {
    if (program->planes[i].kind == PLANE_COUNTER) return true;
  }
  bool is_tiny = program->state_count <= TINY_LIMIT && program_symbol_count(program) <= TINY_LIMIT;
  return is_tiny && vector->has_avx2 ? build_leaps(tracer) : build_hops(tracer);
}

void tracer_free(struct tracer *tracer) {
  free(tracer->leaps);
  free(tracer->hops);
}

TARGET_AVX2 static uint32_t run_by_leaps(const struct tracer *tracer, const uint8_t *symbols,
                                         size_t count, uint32_t state, uint32_t *groups,
                                         uint8_t *ids) {
  const size_t blocks = blocks_for(count);
  const uint64_t *leaps = tracer->leaps;
  tracer->vector->pack(&tracer->tiny, symbols, blocks, groups);
  uint64_t shift = (uint64_t)state * 8;
  for (uint32_t *group = groups; group < groups + blocks * GROUPS_IN_BLOCK;) {
#pragma GCC unroll 16
    for (int i = 0; i < GROUPS_IN_BLOCK; i++) {
      uint64_t leap = leaps[*group];
      *group++ = (uint32_t)shift;
      shift = leap >> shift % 64;
    }
  }
  tracer->vector->unpack(&tracer->tiny, symbols, groups, blocks, ids);
  return tracer->rules[ids[count - 1]]->next;
}

TARGET_AVX2 void tracer_follow(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                               uint32_t *groups, uint8_t *states, uint32_t live) {
  tracer->vector->pack(&tracer->tiny, symbols, blocks_for(count), groups);
  for (uint32_t first = 0; first < live; first += 2) {
    uint64_t shifts[2] = {(uint64_t)states[first] * 8, (uint64_t)states[first + 1] * 8};
#pragma GCC unroll 8
    for (size_t i = 0; i < count / 4; i++) {
      uint64_t leap = tracer->leaps[groups[i]];
      shifts[0] = leap >> shifts[0] % 64;
      shifts[1] = leap >> shifts[1] % 64;
    }
    for (uint32_t j = 0; j < 2; j++) {
      uint8_t row = (uint8_t)shifts[j];
      for (size_t i = count / 4 * 4; i < count; i++) row = tracer->tiny.by_id[row + symbols[i]];
      states[first + j] = row / TINY_LIMIT;
    }
  }
}

static inline size_t hop(const struct hop *hops, size_t row, uint8_t symbol, uint8_t *id) {
  const struct hop *taken = &hops[row + symbol];
  *id = (uint8_t)taken->id;
  return taken->row;
}

// Every part starts from a guess. Then, in order, each is run again from its true state until that
// meets the guess's path. Most machines meet soon; one that never does is run again in full.
static uint32_t run_by_hops(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                            uint32_t state, uint8_t *ids) {
  const struct hop *hops = tracer->hops;
  const uint32_t symbol_count = program_symbol_count(tracer->program);
  const size_t guess = (size_t)state * symbol_count;
  const size_t size = count / PARTS < SMALLEST_PART ? 0 : count / PARTS;
  size_t ends[PARTS];
  for (size_t part = 0; part < PARTS; part++) ends[part] = guess;
  for (size_t i = 0; i < size; i++) {
#pragma GCC unroll 8
    for (size_t part = 0; part < PARTS; part++) {
      ends[part] = hop(hops, ends[part], symbols[part * size + i], &ids[part * size + i]);
    }
  }
  size_t row = guess;
#pragma GCC unroll 8
  for (size_t part = 0; part < PARTS; part++) {
    size_t guessed = guess;
    for (size_t i = part * size; i < (part + 1) * size && row != guessed; i++) {
      guessed = hops[guessed + symbols[i]].row;
      row = hop(hops, row, symbols[i], &ids[i]);
    }
    if (row == guessed) row = ends[part];
  }
  for (size_t i = PARTS * size; i < count; i++) row = hop(hops, row, symbols[i], &ids[i]);
  memset(ids + count, 0, blocks_for(count) * BLOCK - count);
  return (uint32_t)(row / symbol_count);
}

uint32_t tracer_run(const struct tracer *tracer, const uint8_t *symbols, size_t count,
                    uint32_t state, uint32_t *groups, uint8_t *ids) {
  return tracer->leaps ? run_by_leaps(tracer, symbols, count, state, groups, ids)
                       : run_by_hops(tracer, symbols, count, state, ids);
}
