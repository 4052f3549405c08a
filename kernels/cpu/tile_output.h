// Where a tile's output goes, and how one rule's is written there without a branch.
#pragma once

#include "kernels/cpu/vector.h"
#include "kernels/program.h"

// There is room for the most that the program can make of the tile, and for OUTPUT_SLACK more bytes
// and marks. All of that may be overwritten, but only with what comes from the job's own input.
enum { OUTPUT_SLACK = LIST_SLACK };

struct tile_output {
  uint8_t *bytes;
  uint64_t *marks;
  uint64_t byte_base;
};

static inline uint32_t rule_marks(const struct rule *rule) {
  return rule->marks + ((rule->flags & RULE_MARK_AFTER) != 0);
}

static inline void rule_write_bytes(const struct rule *rule, uint8_t input, uint8_t *to) {
  const bytes16 bits = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
  const bytes16 is_low = {255, 255, 255, 255, 255, 255, 255, 255};
  bytes16 halves = (is_low & (uint8_t)rule->copies) | (~is_low & (uint8_t)(rule->copies >> 8));
  bytes16 copies = (bytes16)((halves & bits) != 0);
  *(bytes16 *)to = (copies & input) | (~copies & *(const bytes16 *)rule->text);
}

// Returns how many count.
static inline uint32_t rule_write_marks(const struct rule *rule, uint64_t at, uint64_t after,
                                        uint64_t *to) {
  const uint32_t count = rule->marks;
  to[0] = to[1] = at;
  for (uint32_t i = 2; i < count; i++) to[i] = at;
  to[count] = after;
  return rule_marks(rule);
}
