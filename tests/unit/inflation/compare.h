// Inflates gzip both with the GPU's inflater and with zlib.
#pragma once

#include "daemon/sources/source.h"

// The kernels' steps, run by loops. All its memory has exactly its size, and starts as junk.
extern const struct offloader DEVICE_ON_HOST;

// The most input and output of one call. A 0 stands for all that there is.
struct window_sizes {
  uint32_t input, room;
  bool is_bgzf;
};

struct coverage {
  size_t made, calls;  // by the device
  bool has_ended;      // it has taken the last trailer, at the input's end
};

// Goes as far as zlib can. It aborts unless each call stops at a place where zlib has been, with
// zlib's bytes and sums. Where a call takes nothing, the next starts at zlib's next place.
struct coverage inflation_compare(const struct offloader *device, const uint8_t *data, size_t size,
                                  struct window_sizes sizes);
