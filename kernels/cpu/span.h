// Counts, emits and summarizes a span of a chunk, tile by tile.
#pragma once

#include "kernels/cpu/sweep.h"

enum { SPILL_SIZE = 2 * TILE_SIZE };

struct cpu_lane {
  struct lane lane;
  struct tile tile;
  struct sweep sweep;
  // For output that may not fit the caller's room, and for marks that have to be narrowed.
  uint8_t spilt_bytes[SPILL_SIZE + SINK_SLACK];
  uint64_t spilt_marks[SPILL_SIZE + SINK_SLACK];
};

// Each is as its namesake in scalar.h, for the lane's chunk.
struct tally span_run(struct cpu_lane *lane, const struct table *table, struct carry carry,
                      uint64_t end, const struct output *output);
void span_summarize(struct cpu_lane *lane, const struct table *table, uint64_t begin, uint64_t end,
                    struct summary *summary);
