// vector.h for AVX2 with BMI2.
#include "kernels/cpu/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

static bool avx2_is_supported(void) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}

AVX2 static inline __m256i load(const uint8_t *bytes) {
  return _mm256_loadu_si256((const __m256i *)bytes);
}

AVX2 static inline uint64_t top_bits(__m256i first, __m256i second) {
  return (uint32_t)_mm256_movemask_epi8(first) | (uint64_t)_mm256_movemask_epi8(second) << 32;
}

AVX2 static inline uint64_t equal_bytes(const uint8_t *block, uint8_t byte) {
  __m256i wanted = _mm256_set1_epi8((char)byte);
  return top_bits(_mm256_cmpeq_epi8(load(block), wanted),
                  _mm256_cmpeq_epi8(load(block + 32), wanted));
}

AVX2 static void avx2_find(const uint8_t *data, size_t blocks, const uint8_t *needle, size_t size,
                           uint64_t *masks) {
  const uint8_t last = needle[size - 1];
  for (size_t block = 0; block < blocks; block++) {
    masks[block] = equal_bytes(data + block * BLOCK + size - 1, last);
  }
  for (size_t i = 0; i < size - 1 && i < SURE_COMPARES; i++) {
    const uint8_t byte = needle[i];
    for (size_t block = 0; block < blocks; block++) {
      masks[block] &= equal_bytes(data + block * BLOCK + i, byte);
    }
  }
  for (size_t block = 0; size - 1 > SURE_COMPARES && block < blocks; block++) {
    uint64_t mask = masks[block];
    for (size_t i = SURE_COMPARES; mask && i < size - 1; i++) {
      mask &= equal_bytes(data + block * BLOCK + i, needle[i]);
    }
    masks[block] = mask;
  }
}

AVX2 static inline __m256i buckets_of(__m256i bytes, __m256i low, __m256i high) {
  __m256i nibble = _mm256_set1_epi8(0x0f);
  return _mm256_shuffle_epi8(low, bytes & nibble) &
         _mm256_shuffle_epi8(high, _mm256_srli_epi16(bytes, 4) & nibble);
}

AVX2 static inline uint64_t nonzero_bytes(__m256i first, __m256i second) {
  __m256i to_top = _mm256_set1_epi8(0x7f);
  return top_bits(_mm256_adds_epu8(first, to_top), _mm256_adds_epu8(second, to_top));
}

AVX2 static void avx2_sift(const uint8_t *data, size_t blocks, const struct sieve *sieve,
                           uint64_t *masks) {
  const __m256i low = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)sieve->low));
  const __m256i high = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)sieve->high));
  const __m256i next = _mm256_set1_epi8((char)sieve->next);
  const __m256i previous = _mm256_set1_epi8((char)sieve->previous);
  struct sifting sifting = {0};
  for (size_t block = 0; block < blocks; block++, data += BLOCK) {
    __m256i first = buckets_of(load(data), low, high);
    __m256i second = buckets_of(load(data + 32), low, high);
    sifting_store(&sifting, masks, block, nonzero_bytes(first, second),
                  nonzero_bytes(first & next, second & next),
                  nonzero_bytes(first & previous, second & previous));
  }
}

AVX2 static size_t avx2_count(const uint64_t *masks, size_t blocks) {
  size_t count = 0;
  for (size_t block = 0; block < blocks; block++) count += _mm_popcnt_u64(masks[block]);
  return count;
}

// Writes offsets in whole groups, so that the inner loop most often runs just once.
AVX2 static inline size_t list_in_groups(const uint64_t *masks, size_t blocks, uint16_t *offsets,
                                         int group) {
  size_t count = 0;
  for (size_t block = 0; block < blocks; block++) {
    uint64_t mask = masks[block];
    uint16_t *to = offsets + count;
    count += _mm_popcnt_u64(mask);
    do {
#pragma GCC unroll 8
      for (int i = 0; i < group; i++) {
        *(volatile uint16_t *)to++ = (uint16_t)(block * BLOCK + _tzcnt_u64(mask));
        mask = _blsr_u64(mask);
      }
    } while (mask);
  }
  return count;
}

// Takes the same time for any mask: PEXT picks the offsets of eight bits at once.
AVX2 static size_t list_by_bytes(const uint64_t *masks, size_t blocks, uint16_t *offsets) {
  const uint8_t *bits = (const uint8_t *)masks;
  __m128i base = _mm_setzero_si128();
  size_t count = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < blocks * 8; i++) {
    uint64_t picked = _pext_u64(0x0706050403020100, _pdep_u64(bits[i], 0x0101010101010101) * 0xff);
    __m128i wide = _mm_cvtepu8_epi16(_mm_cvtsi64_si128((long long)picked));
    _mm_storeu_si128((__m128i *)(offsets + count), _mm_add_epi16(wide, base));
    base = _mm_add_epi16(base, _mm_set1_epi16(8));
    count += _mm_popcnt_u32(bits[i]);
  }
  return count;
}

AVX2 static size_t avx2_list(const uint64_t *masks, size_t blocks, uint16_t *offsets) {
  size_t count = avx2_count(masks, blocks);
  if (count <= blocks * 3 / 2) return list_in_groups(masks, blocks, offsets, 4);
  if (count <= blocks * 7) return list_in_groups(masks, blocks, offsets, 8);
  return list_by_bytes(masks, blocks, offsets);
}

AVX2 static void avx2_widen(const uint16_t *offsets, size_t count, uint64_t base, uint64_t *marks) {
  for (size_t i = 0; i < count; i += 4) {
    __m256i wide = _mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)(offsets + i)));
    _mm256_storeu_si256((__m256i *)(marks + i),
                        _mm256_add_epi64(wide, _mm256_set1_epi64x((long long)base)));
  }
}

AVX2 static void avx2_follow(const uint8_t (*rows)[FOLLOW_ROW], uint32_t state_count,
                             const uint8_t *symbols, size_t count, uint8_t *states, uint32_t live) {
  if (state_count > 16) {
    vector_portable.follow(rows, state_count, symbols, count, states, live);
    return;
  }
  __m128i group = _mm_loadu_si128((const __m128i *)states);
  for (size_t i = 0; i < count; i++) {
    group = _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)rows[symbols[i]]), group);
  }
  _mm_storeu_si128((__m128i *)states, group);
}

const struct vector vector_avx2 = {
    .name = "AVX2",
    .is_supported = avx2_is_supported,
    .has_avx2 = true,
    .find = avx2_find,
    .sift = avx2_sift,
    .count = avx2_count,
    .list = avx2_list,
    .widen = avx2_widen,
    .follow = avx2_follow,
};
#endif
