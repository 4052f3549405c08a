#include "daemon/sources/codecs/deflate/huffman.h"

#include <string.h>

// By Kraft's sum: a complete code leaves none of the longest bit strings unclaimed.
static enum huffman_shape huffman_shape(const struct huffman *code) {
  enum { WHOLE = 1 << HUFFMAN_MOST_BITS };
  uint32_t claimed = 0;
  for (unsigned length = 1; length <= HUFFMAN_MOST_BITS; length++) {
    claimed += (uint32_t)code->counts[length] << (HUFFMAN_MOST_BITS - length);
  }
  if (claimed == WHOLE) return HUFFMAN_COMPLETE;
  if (claimed == 0) return HUFFMAN_EMPTY;
  return claimed == WHOLE / 2 && code->counts[1] == 1 ? HUFFMAN_SINGLE : HUFFMAN_INVALID;
}

enum huffman_shape huffman_build(struct huffman *code, const uint8_t *lengths, unsigned count) {
  memset(code->counts, 0, sizeof code->counts);
  for (unsigned symbol = 0; symbol < count; symbol++) {
    if (lengths[symbol]) code->counts[lengths[symbol]]++;
  }
  unsigned places[HUFFMAN_MOST_BITS + 1] = {0};
  for (unsigned length = 1; length < HUFFMAN_MOST_BITS; length++) {
    places[length + 1] = places[length] + code->counts[length];
  }
  for (unsigned symbol = 0; symbol < count; symbol++) {
    if (lengths[symbol]) code->symbols[places[lengths[symbol]]++] = (uint16_t)symbol;
  }
  return huffman_shape(code);
}

struct codeword huffman_decode(const struct huffman *code, uint64_t word) {
  unsigned shorter = 0;  // the count of shorter codewords
  unsigned rank = 0;     // of the bits so far, among those that start with no shorter codeword
  for (unsigned length = 1; length <= HUFFMAN_MOST_BITS; length++, word >>= 1) {
    unsigned count = code->counts[length];
    rank = 2 * rank + (word & 1);
    if (rank < count) return (struct codeword){code->symbols[shorter + rank], length};
    rank -= count;
    shorter += count;
  }
  return (struct codeword){HUFFMAN_NO_SYMBOL, 1};
}

// Codewords are packed with their highest bit first.
static unsigned reversed(unsigned value, unsigned length) {
  value = (value & 0x5555) << 1 | (value >> 1 & 0x5555);
  value = (value & 0x3333) << 2 | (value >> 2 & 0x3333);
  value = (value & 0x0f0f) << 4 | (value >> 4 & 0x0f0f);
  return (unsigned)__builtin_bswap16((uint16_t)value) >> (16 - length);
}

// The table for one more bit is two copies of the last, and the codewords of that length.
void huffman_fill_table(const struct huffman *code, uint32_t (*entry_of)(struct codeword),
                        unsigned bits, uint32_t *table) {
  const uint16_t *symbol = code->symbols;
  table[0] = 0;
  for (unsigned length = 1, value = 0; length <= bits; length++, value *= 2) {
    size_t half = (size_t)1 << (length - 1);
    memcpy(table + half, table, half * sizeof *table);
    for (unsigned left = code->counts[length]; left > 0; left--) {
      table[reversed(value++, length)] = entry_of((struct codeword){*symbol++, length});
    }
  }
}
