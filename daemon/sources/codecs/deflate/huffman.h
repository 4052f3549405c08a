// Canonical Huffman codes (RFC 1951, 3.2.2): which sets of lengths make one, and how to decode it.
//
// A table gives the short codewords in one look-up. The long ones are rare, and are found from the
// count of each length, so no table's size depends on the input.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HUFFMAN_MOST_BITS = 15, HUFFMAN_MOST_SYMBOLS = 288, HUFFMAN_NO_SYMBOL = 0xffff };

struct huffman {
  uint16_t counts[HUFFMAN_MOST_BITS + 1];  // of codewords, by length
  uint16_t symbols[HUFFMAN_MOST_SYMBOLS];  // in the order of their codewords
};

enum huffman_shape {
  HUFFMAN_COMPLETE,
  HUFFMAN_EMPTY,
  HUFFMAN_SINGLE,   // one codeword, of one bit
  HUFFMAN_INVALID,  // oversubscribed, or incomplete in another way; it must not be used
};

// A length of 0 leaves its symbol out.
enum huffman_shape huffman_build(struct huffman *code, const uint8_t *lengths, unsigned count);

struct codeword {
  unsigned symbol, length;
};

// The codeword at the low end of `word`. What an empty or single code lacks is HUFFMAN_NO_SYMBOL,
// of one bit.
struct codeword huffman_decode(const struct huffman *code, uint64_t word);

// Fills 2^`bits` entries, indexed by the input's next bits. Where those start with no codeword, the
// entry is 0.
void huffman_fill_table(const struct huffman *code, uint32_t (*entry_of)(struct codeword),
                        unsigned bits, uint32_t *table);
