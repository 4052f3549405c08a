// Follows the counter or the stack through a guide's trace, and paints what it finds on each byte.
#pragma once

#include "kernels/cpu/tile.h"

struct depths {
  size_t count;  // of the places
  // Where to look: at each step, and so that no run between two is long, at each block's start.
  uint16_t places[TILE_SIZE + LIST_SLACK];
  uint64_t steps[TILE_SIZE / BLOCK];  // a mask of the steps alone
  _Alignas(BLOCK) uint8_t painted[TILE_SIZE + BLOCK];
};

// Finds the places among `count` ids. The calls below work on those.
void depths_open(struct depths *depths, const struct table *table, const uint8_t *ids,
                 size_t count);

// Sets all but the effect's `next`.
struct effect depths_effect(const struct depths *depths, const struct table *table,
                            const uint8_t *ids);

// Moves the carry's counter and stack on. In a nested program it paints what to add to each byte's
// class; in any other, the counter's bits of its context times ID_COUNT.
void depths_paint(struct depths *depths, const struct table *table, const uint8_t *ids,
                  const uint8_t *bytes, struct carry *carry);
