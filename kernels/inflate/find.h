// A warp looks in one cell for a bit at which a sound header of a dynamic block begins.
//
// Three filters follow one another, each dearer than the last. Bitwise logic tests the first 13
// bits at 32 places at once, and leaves a fifth. A complete precode leaves about one in a thousand.
// Those are queued, so that the whole header is read by all threads at a time.
//
// BGZF is easier. Its members are short and have a signature, so only their first blocks are
// sought.
#pragma once

#include "kernels/inflate/header.h"

enum { CLAIM_BITS = 9, MOST_TRIALS = 16 };

// What three lengths of a precode claim of its 128 longest bit strings.
STEP uint8_t precode_claim_of(uint32_t lengths) {
  uint32_t claim = 0;
  for (; lengths; lengths >>= 3) claim += (128 >> lengths % 8) % 128;
  return (uint8_t)claim;
}

struct finder {
  uint32_t queue[2 * WARP_THREADS];
};

// The bits of a word at which the type says dynamic, and neither count is 30 or 31.
STEP uint32_t word_find_types(uint32_t word, uint32_t next) {
  uint64_t bits = (uint64_t)next << 32 | word;
  uint64_t pairs = bits & bits >> 1, fours = pairs & pairs >> 2;
  return (uint32_t)(~bits >> 1 & bits >> 2 & ~fours >> 4 & ~fours >> 9);
}

// `claims` has precode_claim_of for each value of CLAIM_BITS bits.
STEP uint32_t word_find_precodes(const uint32_t *words, const uint8_t *claims) {
  const uint32_t first = words[0], second = words[1], third = words[2], fourth = words[3];
  uint32_t found = 0;
  for (uint32_t left = word_find_types(first, second); left; left &= left - 1) {
    uint32_t bit = first_bit(left), low = funnel(first, second, bit);
    uint64_t high = (uint64_t)funnel(third, fourth, bit) << 32 | funnel(second, third, bit);
    uint64_t lengths = high << (32 - HEADER_FIRST_BITS) | low >> HEADER_FIRST_BITS;
    lengths &= ((uint64_t)1 << 3 * header_precodes(low)) - 1;
    uint32_t claimed = 0;
    UNROLL
    for (uint32_t at = 0; at < 3 * PRECODE_SIZE; at += CLAIM_BITS)
      claimed += claims[lowest((uint32_t)(lengths >> at), CLAIM_BITS)];
    found |= (uint32_t)(claimed == 128) << bit;
  }
  return found;
}

// Takes the last of the `*count` bits in the queue, a thread each. Returns a sound one or NO_START.
STEP uint32_t finder_try(const struct finder *finder, const struct decoding *decoding,
                         uint32_t *count) {
  uint32_t first = *count - least(*count, WARP_THREADS);
  spread is_sound = spread_of(0);
  EACH_THREAD(thread) {
    if (first + thread >= *count) continue;
    uint32_t end = dynamic_header_read(decoding->words, finder->queue[first + thread], NULL);
    OWN(is_sound, thread) = end > 0 && end <= decoding->bit_count;
  }
  *count = first;
  uint32_t sound = warp_ballot(is_sound);
  return sound ? finder->queue[first + first_bit(sound)] : NO_START;
}

STEP uint32_t cell_find_member(const struct decoding *decoding, uint32_t cell) {
  enum { BGZF_HEADER_BITS = 8 * 18 };
  for (uint32_t bit = cell * CELL_BITS; bit < (cell + 1) * CELL_BITS; bit += 32 * WARP_THREADS) {
    spread starts = spread_of(0);
    EACH_THREAD(thread) {
      UNROLL
      for (uint32_t i = 0, start = bit + 32 * thread; i < 4; i++, start += 8) {
        if (member_bgzf_size(decoding->words, start - BGZF_HEADER_BITS) &&
            start <= decoding->bit_count) {
          OWN(starts, thread) = start;
        }
      }
    }
    uint32_t threads = warp_ballot(starts);
    if (threads) return warp_pick(starts, first_bit(threads));
  }
  return NO_START;
}

// A cell that is full of near misses is given up, and the segment in front of it is longer.
STEP uint32_t cell_find_start(struct finder *finder, const struct decoding *decoding,
                              const uint8_t *claims, uint32_t cell) {
  if (cell == 0) return decoding->first_bit;
  if (decoding->is_bgzf) return cell_find_member(decoding, cell);
  uint32_t count = 0, trials = 0, start = NO_START;
  for (uint32_t bit = cell * CELL_BITS; bit < (cell + 1) * CELL_BITS; bit += 32 * WARP_THREADS) {
    spread found = spread_of(0);
    EACH_THREAD(thread) {
      OWN(found, thread) = word_find_precodes(decoding->words + bit / 32 + thread, claims);
    }
    for (uint32_t threads; (threads = warp_ballot(found)) != 0;) {
      EACH_THREAD(thread) {
        if (!OWN(found, thread)) continue;
        finder->queue[count + bit_count(lowest(threads, thread))] =
            bit + 32 * thread + first_bit(OWN(found, thread));
        OWN(found, thread) &= OWN(found, thread) - 1;
      }
      if ((count += bit_count(threads)) < WARP_THREADS) continue;
      start = finder_try(finder, decoding, &count);
      if (start != NO_START || ++trials == MOST_TRIALS) return start;
    }
  }
  return finder_try(finder, decoding, &count);
}
