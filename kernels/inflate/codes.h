// A block's two Huffman codes, which a warp builds and each of its threads then reads by itself.
// A table gives the short codewords. The long ones are found from the count of each length.
#pragma once

#include "kernels/inflate/header.h"

enum { LITLEN_BITS = 10, DISTANCE_BITS = 9, FIXED_LITLENS = 288, FIXED_DISTANCES = 32 };

// An entry's first field lets a decoder pass over it without finding its value.
//   bits    of a litlen                                  of a distance
//   0-4     the size of the codeword and its extra bits  the same
//   5-7     its kind, or a length's count of extra bits  the bits above the extra ones
//   8-15    the literal, the stop, or the least length   the count of extra bits
// Lengths are held less 3, and distances less 1.
enum { AS_LITERAL = 6, AS_STOP = 7 };
enum { STOP_AT_END, STOP_AT_DAMAGE };

// The codeword's length is added later.
STEP uint32_t entry_of(uint32_t high, uint32_t middle, uint32_t extra_bits) {
  return high << 8 | middle << 5 | extra_bits;
}

STEP uint32_t entry_size(uint32_t entry) {
  return entry % 32;
}

STEP uint32_t litlen_kind(uint32_t entry) {
  return entry / 32 % 8;
}

STEP uint32_t litlen_value(uint32_t entry) {
  return entry >> 8;
}

// `bits` begin with the entry's codeword.
STEP uint32_t entry_read_extra(uint32_t entry, uint32_t bits, uint32_t extra_bits) {
  return lowest(bits >> (entry_size(entry) - extra_bits), extra_bits);
}

STEP uint32_t entry_read_length(uint32_t entry, uint32_t bits) {
  return 3 + litlen_value(entry) + entry_read_extra(entry, bits, litlen_kind(entry));
}

STEP uint32_t entry_read_distance(uint32_t entry, uint32_t bits) {
  uint32_t extra_bits = entry >> 8;
  return 1 + (entry / 32 % 8 << extra_bits) + entry_read_extra(entry, bits, extra_bits);
}

// RFC 1951, 3.2.5.
STEP uint32_t entry_of_litlen(uint32_t symbol) {
  if (symbol < BLOCK_END) return entry_of(symbol, AS_LITERAL, 0);
  if (symbol == BLOCK_END) return entry_of(STOP_AT_END, AS_STOP, 0);
  if (symbol >= MOST_LITLENS) return entry_of(STOP_AT_DAMAGE, AS_STOP, 0);
  if (symbol == MOST_LITLENS - 1) return entry_of(258 - 3, 0, 0);
  uint32_t index = symbol - (BLOCK_END + 1), extra_bits = most(index / 4, 1) - 1;
  return entry_of((index - 4 * extra_bits) << extra_bits, extra_bits, extra_bits);
}

// One that deflate lacks is given a distance past INFLATION_HISTORY, and is refused for that.
STEP uint32_t entry_of_distance(uint32_t symbol) {
  symbol = least(symbol, MOST_DISTANCES);
  uint32_t extra_bits = most(symbol / 2, 1) - 1;
  return entry_of(extra_bits, symbol - 2 * extra_bits, extra_bits);
}

// A canonical code gives its codewords out in order of their lengths. Each array is by length.
struct canon {
  uint16_t ends[LONGEST_CODEWORD + 1];    // the value behind the last codeword
  uint16_t counts[LONGEST_CODEWORD + 1];  // of the codewords that are no longer
};

struct codes {
  uint16_t litlen_table[1 << LITLEN_BITS], distance_table[1 << DISTANCE_BITS];  // 0 if it is longer
  struct canon litlen_canon, distance_canon;
  uint16_t litlens[FIXED_LITLENS], distances[FIXED_DISTANCES];  // in the order of their codewords
  uint8_t lengths[FIXED_LITLENS + FIXED_DISTANCES];
};

// The entry for the codeword at the low end of `bits`, which is no shorter than `shortest`; or 0 if
// it is longer than `longest`.
STEP uint32_t code_walk(const struct canon *canon, const uint16_t *entries, uint32_t bits,
                        uint32_t shortest, uint32_t longest) {
  bits = bits_reversed(bits);
  for (uint32_t length = shortest; length <= longest; length++) {
    uint32_t codeword = bits >> (32 - length), end = canon->ends[length];
    if (codeword < end) return entries[canon->counts[length] - (end - codeword)] + length;
  }
  return 0;
}

// A counting sort of the symbols by their lengths.
STEP void code_sort(const uint8_t *lengths, uint32_t count, bool are_litlens, struct canon *canon,
                    uint16_t *entries) {
  for (uint32_t length = 1, sorted = 0, end = 0; length <= LONGEST_CODEWORD; length++, end *= 2) {
    for (uint32_t first = 0; first < count; first += WARP_THREADS) {
      spread has_it = spread_of(0);
      EACH_THREAD(thread) {
        OWN(has_it, thread) = first + thread < count && lengths[first + thread] == length;
      }
      uint32_t threads = warp_ballot(has_it);
      EACH_THREAD(thread) {
        if (!OWN(has_it, thread)) continue;
        entries[sorted + bit_count(lowest(threads, thread))] =
            are_litlens ? entry_of_litlen(first + thread) : entry_of_distance(first + thread);
      }
      sorted += bit_count(threads);
      end += bit_count(threads);
    }
    EACH_THREAD(thread) {
      if (thread > 0) continue;
      canon->ends[length] = end;
      canon->counts[length] = sorted;
    }
  }
}

// From `lengths`, which must make sound codes.
STEP void codes_build(struct codes *codes, uint32_t litlens, uint32_t distances) {
  code_sort(codes->lengths, litlens, true, &codes->litlen_canon, codes->litlens);
  code_sort(codes->lengths + litlens, distances, false, &codes->distance_canon, codes->distances);
  EACH_THREAD(thread) {
    for (uint32_t bits = thread; bits < 1 << LITLEN_BITS; bits += WARP_THREADS) {
      codes->litlen_table[bits] =
          code_walk(&codes->litlen_canon, codes->litlens, bits, 1, LITLEN_BITS);
    }
    for (uint32_t bits = thread; bits < 1 << DISTANCE_BITS; bits += WARP_THREADS) {
      codes->distance_table[bits] =
          code_walk(&codes->distance_canon, codes->distances, bits, 1, DISTANCE_BITS);
    }
  }
}

// RFC 1951, 3.2.6.
STEP uint8_t fixed_length(uint32_t symbol) {
  if (symbol >= FIXED_LITLENS) return 5;
  return symbol < 144 || symbol >= 280 ? 8 : symbol < BLOCK_END ? 9 : 7;
}

// For the fixed or dynamic block at `bit`. Returns where its tokens begin, or 0 if it is not sound.
STEP uint32_t codes_read(struct codes *codes, const uint32_t *words, uint32_t bit) {
  uint32_t first_bits = bits_at(words, bit);
  bool is_fixed = lowest(first_bits >> 1, 2) == FIXED_BLOCK;
  spread ends = spread_of(bit + 3);
  EACH_THREAD(thread) {
    for (uint32_t symbol = thread; is_fixed && symbol < sizeof codes->lengths;
         symbol += WARP_THREADS) {
      codes->lengths[symbol] = fixed_length(symbol);
    }
    if (!is_fixed && thread == 0)
      OWN(ends, thread) = dynamic_header_read(words, bit, codes->lengths);
  }
  uint32_t end = warp_pick(ends, 0);
  if (end == 0) return 0;
  codes_build(codes, is_fixed ? (uint32_t)FIXED_LITLENS : header_litlens(first_bits),
              is_fixed ? (uint32_t)FIXED_DISTANCES : header_distances(first_bits));
  return end;
}

// The code is complete, so any bits have an entry.
STEP uint32_t codes_find_litlen(const struct codes *codes, uint32_t bits) {
  uint32_t entry = codes->litlen_table[lowest(bits, LITLEN_BITS)];
  return entry ? entry
               : code_walk(&codes->litlen_canon, codes->litlens, bits, LITLEN_BITS + 1,
                           LONGEST_CODEWORD);
}

// For one that is not in the table. Bits that are no codeword get a distance that deflate lacks.
STEP uint32_t codes_find_long_distance(const struct codes *codes, uint32_t bits) {
  uint32_t entry = code_walk(&codes->distance_canon, codes->distances, bits, DISTANCE_BITS + 1,
                             LONGEST_CODEWORD);
  return entry ? entry : entry_of_distance(MOST_DISTANCES);
}
