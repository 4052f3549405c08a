// A table from byte to byte, in the form that 16-entry shuffles can apply.
#pragma once

#include <stdint.h>

struct lookup {
  uint8_t values[256];
  // A row is the 16 values for one high nibble. Only rows with other than the `usual` value cost a
  // shuffle; `changes` is each of their values XOR that one.
  uint8_t usual;
  uint8_t row_count;
  uint8_t row_starts[16];
  uint8_t changes[16][16];
};

// Works out the rest from the first `count` values. No other byte may be looked up.
void lookup_finish(struct lookup *lookup, uint32_t count);
