// Finds the rows of a lookup that need a shuffle.
#include "kernels/cpu/lookup.h"

void lookup_finish(struct lookup *lookup, uint32_t count) {
  uint16_t uses[256] = {0};
  lookup->usual = lookup->values[0];
  for (uint32_t i = 0; i < count; i++) {
    if (++uses[lookup->values[i]] > uses[lookup->usual]) lookup->usual = lookup->values[i];
  }
  lookup->row_count = 0;
  for (uint32_t start = 0; start < count; start += 16) {
    uint8_t any = 0;
    for (uint32_t i = 0; i < 16; i++) {
      any |= lookup->changes[lookup->row_count][i] = lookup->values[start + i] ^ lookup->usual;
    }
    if (any) lookup->row_starts[lookup->row_count++] = (uint8_t)start;
  }
}
