// Counts, emits and summarizes a span of a chunk, tile by tile.
#pragma once

#include "kernels/cpu/screen.h"
#include "kernels/cpu/sweep.h"

enum { SPILL_SIZE = 2 * TILE_SIZE };

struct cpu_lane {
  struct lane lane;
  struct tile tile;
  struct sweep sweep;
  struct screen screen;
  // For output that may not fit the caller's room, and for marks that have to be narrowed.
  uint8_t spilt_bytes[SPILL_SIZE + SINK_SLACK];
  uint64_t spilt_marks[SPILL_SIZE + SINK_SLACK];
};

// A count or an emit under way.
struct run {
  struct cpu_lane *lane;
  const struct table *table;
  struct output *output;  // the room that is left, or NULL for a count
  struct tally total;
  bool has_lingered;  // a sweep of visits has given up, so no more are tried
};

// Goes on to `end`. False if it stops short, for a failure or for want of room.
bool run_tiles(struct run *run, uint64_t end);

// The same, for a table with a flat one. It runs tiles only where a screen cannot pass.
bool run_screened(struct run *run, uint64_t end);

// As scalar_summarize, for the lane's chunk.
void span_summarize(struct cpu_lane *lane, const struct table *table, uint64_t begin, uint64_t end,
                    struct summary *summary);
