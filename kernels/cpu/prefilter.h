// A prefilter for checks of lines, where a line is the bytes through each `restart` byte.
//
// Nearly all lines are good, and a good line has no output. So the flat DFA (flat_dfa.h) runs over
// them with one load for a byte, and only notes each *hit*: a byte that leads to the trap state.
// All that comes before a hit in its line has no output. The exact program then runs from the hits
// alone.
#pragma once

#include <stddef.h>

#include "kernels/cpu/flat_dfa.h"
#include "kernels/cpu/vector.h"

enum {
  PREFILTER_SIZE = 256 << 10,  // the most bytes in one call
  SEGMENTS = 8,                // enough to hide the latency of a load
  SEGMENT_HITS = 512,          // with more, the bulk path would be faster
};

// A line's first byte that leads to the trap, and the flat state before it.
struct hit {
  uint32_t offset, state;
};

// A run of whole lines. Segments do not depend on each other, so they are interleaved.
struct segment {
  uint32_t begin, end;
  uint32_t hit_count;
  struct hit hits[SEGMENT_HITS];
};

struct prefilter {
  struct segment segments[SEGMENTS];  // in order
};

// False if there are too many hits.
bool prefilter_run(struct prefilter *prefilter, const struct vector *vector,
                   const struct flat_dfa *flat, const uint8_t *lines, size_t size, uint8_t restart);
