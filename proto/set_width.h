// How many files of a set the library runs at once. The daemon shares out the GPU's memory by it.
#pragma once

#include <stdint.h>

enum {
  // Enough that the next files are ready when a core is.
  FILES_PER_CORE = 2,
  LEAST_FILES_AT_ONCE = 16,
  MOST_FILES_AT_ONCE = 64,
  // Each job that runs ahead in a scan holds some batches on the card.
  FILES_SCANNED_TO_GPU = 4,
};

static inline uint64_t set_width(uint64_t cores) {
  uint64_t width = FILES_PER_CORE * cores;
  if (width < LEAST_FILES_AT_ONCE) return LEAST_FILES_AT_ONCE;
  return width < MOST_FILES_AT_ONCE ? width : MOST_FILES_AT_ONCE;
}
