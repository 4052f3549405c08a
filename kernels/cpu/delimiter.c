// Searches for a delimiter's first and last bytes with vectors, and checks the rest where both are.
#include "kernels/cpu/delimiter.h"

#include <string.h>

static uint64_t load_word(const uint8_t *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
}

// Clears the bit of each candidate whose inner bytes are not the delimiter's.
static void check_candidates(struct tile *tile, const struct table *table, size_t blocks) {
  static const uint8_t ones[16] = {255, 255, 255, 255, 255, 255, 255, 255};
  const uint8_t *inner = table->program->delimiter + 1;
  const size_t size = table->program->delimiter_size - 2;
  const uint64_t front = load_word(inner);
  const uint64_t front_bits = load_word(ones + (size < 8 ? 8 - size : 0));
  const size_t count = table->vector->list(tile->masks, blocks, tile->visits);
  for (size_t i = 0; i < count; i++) {
    size_t end = tile->visits[i];
    const uint8_t *bytes = tile->data + end - 1 - size;
    bool differs = (load_word(bytes) ^ front) & front_bits;
    if (size > 8 && !differs) differs = memcmp(bytes + 8, inner + 8, size - 8) != 0;
    tile->masks[end / BLOCK] ^= (uint64_t)differs << end % BLOCK;
  }
}

void delimiter_mask(struct tile *tile, const struct table *table, size_t count) {
  const uint8_t *delimiter = table->program->delimiter;
  const size_t size = table->program->delimiter_size;
  const size_t blocks = blocks_for(count);
  table->vector->find(tile->data - size, blocks, delimiter[0], delimiter[size - 1], size - 1,
                      tile->masks);
  masks_trim(tile->masks, count);
  // The padding on both sides of the input holds no delimiter.
  for (size_t end = 0; end + tile->before < size; end++) {
    tile->masks[end / BLOCK] &= ~(1ULL << end % BLOCK);
  }
  for (size_t end = tile->size + tile->after + 1; end < count; end++) {
    tile->masks[end / BLOCK] &= ~(1ULL << end % BLOCK);
  }
  if (size > 2) check_candidates(tile, table, blocks);
}

void delimiter_list(struct tile *tile, const struct table *table) {
  size_t count = tile->size + table->program->delimiter_size;
  delimiter_mask(tile, table, count);
  tile->masks[0] &= ~1ULL;
  tile->visit_count = table->vector->list(tile->masks, blocks_for(count), tile->visits);
}
