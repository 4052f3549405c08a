// 64 bytes, compared at once.
#pragma once

#include <stdint.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK_SIZE = 64 };

// A bit for each byte of the block that equals `byte`, once the bits of `fold` are set in it.
static inline uint64_t block_mask(const uint8_t *block, char byte, char fold) {
  uint64_t mask = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (int at = 0; at < BLOCK_SIZE; at += 16) {
    __m128i bytes = _mm_or_si128(_mm_loadu_si128((const void *)(block + at)), _mm_set1_epi8(fold));
    mask |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte))) << at;
  }
#else
  for (int at = 0; at < BLOCK_SIZE; at++) mask |= (uint64_t)((block[at] | fold) == byte) << at;
#endif
  return mask;
}
