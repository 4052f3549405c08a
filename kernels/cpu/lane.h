// A lane's scratch memory, and the calls that count, emit and summarize on it, tile by tile.
#pragma once

#include "kernels/cpu/bulk.h"
#include "kernels/cpu/prefilter.h"

enum { SCRATCH_SIZE = 2 * TILE_SIZE };

struct cpu_engine {
  struct engine engine;
  const struct vector *vector;
};

struct cpu_lane {
  struct lane lane;
  struct tile tile;
  struct bulk bulk;
  struct prefilter prefilter;
  // For output that may not fit the caller's room, and for marks that have to be narrowed.
  uint8_t scratch_bytes[SCRATCH_SIZE + OUTPUT_SLACK];
  uint64_t scratch_marks[SCRATCH_SIZE + OUTPUT_SLACK];
};

// A count or an emit under way.
struct call {
  struct cpu_lane *lane;
  const struct table *table;
  struct output *output;  // the room that is left, or NULL for a count
  struct tally total;
  bool has_extended;  // some rule has extended a visit, so the visits alone are tried no more
};

// Goes on to `end`. False if it stops short, for a failure or for want of room.
bool run_tiles(struct call *call, uint64_t end);

// The same, for a table with a flat DFA. It runs tiles only where the prefilter has a hit.
bool run_prefiltered(struct call *call, uint64_t end);

// As scalar_summarize, for the lane's chunk.
void span_summarize(struct cpu_lane *lane, const struct table *table, uint64_t begin, uint64_t end,
                    struct summary *summary);
