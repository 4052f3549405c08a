// Screens whole lines, which here means the bytes through each `restart` byte, with a flat table.
// It finds where they fall into the trap; all that comes before that in a line has no output.
#pragma once

#include <stddef.h>

#include "kernels/cpu/flat.h"
#include "kernels/cpu/vector.h"

enum {
  SCREEN_SIZE = 256 << 10,  // the most to screen at once
  SCREEN_STREAMS = 8,       // enough to hide the latency of a load
  STREAM_SNAGS = 512,       // with more, a screen would be slower than a sweep
};

// A line's first byte that leads to the trap, and the flat state before it.
struct snag {
  uint32_t offset, state;
};

// A stream is a run of whole lines. Streams do not depend on each other, so they run side by side.
struct stream {
  uint32_t begin, end;
  uint32_t snag_count;
  struct snag snags[STREAM_SNAGS];
};

struct screen {
  struct stream streams[SCREEN_STREAMS];  // in order
};

// False if there are too many snags.
bool screen_run(struct screen *screen, const struct vector *vector, const struct flat *flat,
                const uint8_t *lines, size_t size, uint8_t restart);
