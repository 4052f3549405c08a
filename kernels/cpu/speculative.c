// Every part starts from a predicted state. Then, in order, each is run again from its true state
// until the two runs converge. Most machines soon do; one that never does is run again in full.
#include "kernels/cpu/speculative.h"

enum {
  PARTS = 8,
  SMALLEST_PART = 32,
  USUAL_PART = TILE_SIZE / PARTS,
  SYNC_REACH = 8,  // in blocks
};

static inline size_t transition_from(const transition *transitions, size_t last, uint8_t symbol) {
  return transitions[(last & ~(size_t)0xff) | symbol];
}

// The last sync point before `at`, or with none nearby the last symbol.
static size_t find_sync_point(const uint64_t *sync_points, size_t at) {
  size_t block = (at - 1) / BLOCK;
  for (size_t back = 0; sync_points && back < SYNC_REACH && back <= block; back++) {
    uint64_t mask = sync_points[block - back];
    if (block - back == at / BLOCK) mask &= bits_below(at);
    if (mask) return (block - back) * BLOCK + 63 - __builtin_clzll(mask);
  }
  return at - 1;
}

static size_t guess_at(const transition *transitions, uint32_t state_count, const uint8_t *symbols,
                       size_t at, const struct predictor *predictor) {
  size_t sync_point = find_sync_point(predictor->sync_points, at);
  size_t state = predictor->state_after[symbols[sync_point]];
  size_t last = state < state_count ? state << 8 : 0;
  for (size_t i = sync_point + 1; i < at; i++)
    last = transition_from(transitions, last, symbols[i]);
  return last;
}

INLINE void run_parts(const transition *transitions, const uint8_t *symbols, size_t size,
                      const size_t *firsts, size_t *ends, uint8_t *ids) {
  size_t lasts[PARTS];
#pragma GCC unroll 8
  for (size_t part = 0; part < PARTS; part++) lasts[part] = firsts[part];
  for (size_t i = 0; i < size; i++) {
#pragma GCC unroll 8
    for (size_t part = 0; part < PARTS; part++) {
      lasts[part] = transition_from(transitions, lasts[part], symbols[part * size + i]);
      ids[part * size + i] = (uint8_t)lasts[part];
    }
  }
#pragma GCC unroll 8
  for (size_t part = 0; part < PARTS; part++) ends[part] = lasts[part];
}

uint32_t speculative_run(const transition *transitions, uint32_t state_count,
                         const uint8_t *symbols, size_t count, uint32_t state,
                         struct predictor *predictor, uint8_t *ids) {
  const size_t size = count / PARTS < SMALLEST_PART ? 0 : count / PARTS;
  size_t last = (size_t)state << 8;
  size_t guesses[PARTS];
  size_t ends[PARTS];
  for (size_t part = 0; part < PARTS; part++) {
    guesses[part] =
        part && size ? guess_at(transitions, state_count, symbols, part * size, predictor) : last;
  }
  // With a constant size, the parts need no registers for their addresses.
  if (size == USUAL_PART) {
    run_parts(transitions, symbols, USUAL_PART, guesses, ends, ids);
  } else {
    run_parts(transitions, symbols, size, guesses, ends, ids);
  }
  for (size_t part = 0; part < PARTS; part++) {
    size_t guessed = guesses[part];
    for (size_t i = part * size; i < (part + 1) * size && (last ^ guessed) >> 8; i++) {
      uint8_t symbol = symbols[i];
      guessed = transition_from(transitions, guessed, symbol);
      last = transition_from(transitions, last, symbol);
      ids[i] = (uint8_t)last;
      predictor->state_after[symbol] = (uint8_t)(last >> 8);
    }
    if (last >> 8 == guessed >> 8) last = ends[part];
  }
  for (size_t i = PARTS * size; i < count; i++) {
    last = transition_from(transitions, last, symbols[i]);
    ids[i] = (uint8_t)last;
  }
  return (uint32_t)(last >> 8);
}
