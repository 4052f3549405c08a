// Finds the context that each byte gets from the counter or the stack. Both change only at the few
// bytes that the counter DFA's trace shows as steps. So a scalar loop goes from step to step, and
// fills the bytes between with vector stores.
#pragma once

#include "kernels/cpu/tile.h"

struct levels {
  size_t count;  // of the offsets
  // Those of the steps and, so that one store reaches from any to the next, of each block's start.
  uint16_t offsets[TILE_SIZE + LIST_SLACK];
  uint64_t steps[TILE_SIZE / BLOCK];  // a mask of the steps alone
  _Alignas(BLOCK) uint8_t contexts[TILE_SIZE + BLOCK];
};

// Finds the offsets among `count` ids. The calls below work on those.
void levels_open(struct levels *levels, const struct table *table, const uint8_t *ids,
                 size_t count);

// Sets all but the effect's `next`.
struct effect levels_effect(const struct levels *levels, const struct table *table,
                            const uint8_t *ids);

// Moves the carry's counter and stack on, and fills `contexts`. In a nested program that is what to
// add to each byte's class; in any other, the counter's bits of its context times ID_COUNT.
void levels_fill_contexts(struct levels *levels, const struct table *table, const uint8_t *ids,
                          const uint8_t *bytes, struct carry *carry);
