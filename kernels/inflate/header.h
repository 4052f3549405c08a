// One thread's reading of headers: a gzip member's (RFC 1952), and a dynamic block's (RFC 1951,
// 3.2.7). It keeps all in registers. Bits past the input's end are zeros, and the caller finds out
// afterwards that it has read some.
#pragma once

#include "kernels/inflate/work.h"

enum { STORED_BLOCK, FIXED_BLOCK, DYNAMIC_BLOCK };
enum { BLOCK_END = 256, MOST_LITLENS = 286, MOST_DISTANCES = 30, LONGEST_CODEWORD = 15 };

STEP uint32_t funnel(uint32_t low, uint32_t high, uint32_t shift) {
  return (uint32_t)(((uint64_t)high << 32 | low) >> shift % 32);
}

STEP uint32_t bits_at(const uint32_t *words, uint32_t bit) {
  return funnel(words[bit / 32], words[bit / 32 + 1], bit);
}

STEP uint32_t lowest(uint32_t bits, uint32_t count) {
  return bits & ((1U << count) - 1);
}

STEP uint32_t bits_read(const uint32_t *words, uint32_t *bit, uint32_t count) {
  *bit += count;
  return lowest(bits_at(words, *bit - count), count);
}

// Returns the bit behind a member's header, or 0. One with a checksum of its own, or with long
// texts, is left to the caller.
STEP uint32_t member_header_end(const uint32_t *words, uint32_t bit, uint32_t limit) {
  enum { MAGIC_AND_METHOD = 0x088b1f, TEXT = 1, EXTRA = 4, NAME = 8, COMMENT = 16, LONGEST = 1024 };
  uint32_t first = bits_at(words, bit), flags = first >> 24;
  if (lowest(first, 24) != MAGIC_AND_METHOD || flags & ~(TEXT | EXTRA | NAME | COMMENT)) return 0;
  bit += 8 * 10;
  if (flags & EXTRA) bit += 16 + 8 * lowest(bits_at(words, bit), 16);
  limit = least(limit, bit + 8 * LONGEST);
  for (uint32_t texts = bit_count(flags & (NAME | COMMENT)); texts > 0;) {
    if (bit >= limit) return 0;
    texts -= bits_read(words, &bit, 8) == 0;
  }
  return bit <= limit ? bit : 0;
}

// The size that a member at `bit` states for itself, or 0 if it is no block of BGZF.
STEP uint32_t member_bgzf_size(const uint32_t *words, uint32_t bit) {
  enum { HEADER_AND_TRAILER = 26 };
  bool has_signature = bits_at(words, bit) == 0x04088b1f &&
                       lowest(bits_at(words, bit + 8 * 10), 16) == 6 &&
                       bits_at(words, bit + 8 * 12) == ('B' | 'C' << 8 | 2 << 16);
  uint32_t size = lowest(bits_at(words, bit + 8 * 16), 16) + 1;
  return has_signature && size > HEADER_AND_TRAILER ? size : 0;
}

// The code in which a dynamic block writes the lengths of its two other codes.
struct precode {
  uint64_t counts;      // a byte for each length
  uint64_t symbols[2];  // in the order of their codewords: 12 of 5 bits in each word
};

enum { PRECODE_SIZE = 19, PRECODE_LONGEST = 7 };

// The symbol whose length a header gives in this place: 16, 17, 18, 0, and then outward from 8.
STEP uint32_t precode_symbol_at(uint32_t place) {
  if (place < 4) return place == 3 ? 0 : 16 + place;
  return place % 2 ? 9 - place / 2 : 6 + place / 2;
}

// False unless the code is complete.
STEP bool precode_read(struct precode *code, const uint32_t *words, uint32_t *bit, uint32_t count) {
  uint64_t lengths = 0;  // 3 bits for each symbol
  uint32_t claimed = 0;
  code->counts = code->symbols[0] = code->symbols[1] = 0;
  for (uint32_t place = 0; place < count; place++) {
    uint32_t length = bits_read(words, bit, 3);
    if (length == 0) continue;
    lengths |= (uint64_t)length << 3 * precode_symbol_at(place);
    code->counts += (uint64_t)1 << 8 * length;
    claimed += 1 << (PRECODE_LONGEST - length);
  }
  uint64_t ranks = code->counts * 0x0101010101010100;  // each byte sums those below it
  for (uint32_t symbol = 0; lengths; symbol++, lengths >>= 3) {
    uint32_t length = lengths % 8, rank = (uint8_t)(ranks >> 8 * length);
    if (length == 0) continue;
    ranks += (uint64_t)1 << 8 * length;
    code->symbols[0] |= rank < 12 ? (uint64_t)symbol << 5 * rank : 0;
    code->symbols[1] |= rank < 12 ? 0 : (uint64_t)symbol << 5 * (rank - 12);
  }
  return claimed == 1 << PRECODE_LONGEST;
}

// The code is complete, so some length has the codeword.
STEP uint32_t precode_decode(const struct precode *code, const uint32_t *words, uint32_t *bit) {
  uint32_t bits = bits_at(words, *bit), shorter = 0, rank = 0;
  for (uint64_t counts = code->counts >> 8;; counts >>= 8, bits >>= 1) {
    uint32_t count = (uint8_t)counts;
    ++*bit;
    rank = 2 * rank + bits % 2;
    if (rank < count) break;
    rank -= count;
    shorter += count;
  }
  rank += shorter;
  return (rank < 12 ? code->symbols[0] >> 5 * rank : code->symbols[1] >> 5 * (rank - 12)) % 32;
}

// Kraft's sums of a block's two codes: how many of the longest bit strings their codewords claim.
struct claims {
  uint32_t litlen, distance, distance_count;
  bool has_end;
};

enum { ALL_CLAIMED = 1 << LONGEST_CODEWORD };

STEP void claims_add(struct claims *claims, uint32_t first, uint32_t count, uint32_t length,
                     uint32_t litlens) {
  if (length == 0) return;
  uint32_t of_litlens = least(count, beyond(litlens, first));
  claims->litlen += of_litlens << (LONGEST_CODEWORD - length);
  claims->distance += (count - of_litlens) << (LONGEST_CODEWORD - length);
  claims->distance_count += count - of_litlens;
  claims->has_end |= BLOCK_END - first < count;
}

// The distances may also have one codeword of one bit, or none. Compressors seldom write those, and
// random bits do once in 170 MiB, so they are no good for a guess.
STEP bool claims_are_sound(struct claims claims, bool is_guess) {
  bool is_single = claims.distance_count == 1 && claims.distance == ALL_CLAIMED / 2;
  return claims.has_end && claims.litlen == ALL_CLAIMED &&
         (claims.distance == ALL_CLAIMED || (!is_guess && (claims.distance == 0 || is_single)));
}

STEP uint32_t header_litlens(uint32_t first_bits) {
  return 257 + lowest(first_bits >> 3, 5);
}

STEP uint32_t header_distances(uint32_t first_bits) {
  return 1 + lowest(first_bits >> 8, 5);
}

STEP uint32_t header_precodes(uint32_t first_bits) {
  return 4 + lowest(first_bits >> 13, 4);
}

enum { HEADER_FIRST_BITS = 17 };

// Returns the bit behind the header of the dynamic block at `bit`, or 0 if it is not sound.
// `lengths` gets the lengths of both codes, end to end, or is NULL where `bit` is a guess.
STEP uint32_t dynamic_header_read(const uint32_t *words, uint32_t bit, uint8_t *lengths) {
  enum { REPEAT = 16, FEW_ZEROS, MANY_ZEROS };
  uint32_t first_bits = bits_read(words, &bit, HEADER_FIRST_BITS);
  uint32_t litlens = header_litlens(first_bits), all = litlens + header_distances(first_bits);
  struct precode code;
  if (litlens > MOST_LITLENS || all - litlens > MOST_DISTANCES) return 0;
  if (!precode_read(&code, words, &bit, header_precodes(first_bits))) return 0;
  struct claims claims = {0, 0, 0, false};
  for (uint32_t at = 0, length = 0, count; at < all; at += count) {
    uint32_t symbol = precode_decode(&code, words, &bit);
    count = symbol < REPEAT        ? 1
            : symbol == MANY_ZEROS ? 11 + bits_read(words, &bit, 7)
                                   : 3 + bits_read(words, &bit, symbol == REPEAT ? 2 : 3);
    if (count > all - at || (symbol == REPEAT && at == 0)) return 0;
    if (symbol != REPEAT) length = symbol < REPEAT ? symbol : 0;
    claims_add(&claims, at, count, length, litlens);
    if (claims.litlen > ALL_CLAIMED) return 0;  // where most wrong guesses end
    for (uint32_t i = 0; lengths && i < count; i++) lengths[at + i] = (uint8_t)length;
  }
  return claims_are_sound(claims, !lengths) ? bit : 0;
}
