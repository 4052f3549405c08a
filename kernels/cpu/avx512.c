// vector.h for AVX-512 with its byte permutes and compress: Ice Lake, Zen 4 and later.
#include "kernels/cpu/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))

static bool avx512_is_supported(void) {
  return vector_avx2.is_supported() && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
}

AVX512 static inline __m512i load(const uint8_t *bytes) {
  return _mm512_loadu_si512(bytes);
}

AVX512 static inline uint64_t equal_bytes(const uint8_t *block, uint8_t byte) {
  return _mm512_cmpeq_epi8_mask(load(block), _mm512_set1_epi8((char)byte));
}

AVX512 static void avx512_find(const uint8_t *data, size_t blocks, const uint8_t *needle,
                               size_t size, uint64_t *masks) {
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

AVX512 static void avx512_sift(const uint8_t *data, size_t blocks, const struct sieve *sieve,
                               uint64_t *masks) {
  // A permute looks at six bits. With four copies of each table, only the nibble matters.
  const __m512i low = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)sieve->low));
  const __m512i high = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)sieve->high));
  const __m512i next = _mm512_set1_epi8((char)sieve->next);
  const __m512i previous = _mm512_set1_epi8((char)sieve->previous);
  struct sifting sifting = {0};
  for (size_t block = 0; block < blocks; block++, data += BLOCK) {
    __m512i bytes = load(data);
    __m512i buckets = _mm512_permutexvar_epi8(bytes, low) &
                      _mm512_permutexvar_epi8(_mm512_srli_epi16(bytes, 4), high);
    sifting_store(&sifting, masks, block, _mm512_test_epi8_mask(buckets, buckets),
                  _mm512_test_epi8_mask(buckets, next), _mm512_test_epi8_mask(buckets, previous));
  }
}

static size_t avx512_count(const uint64_t *masks, size_t blocks) {
  return vector_avx2.count(masks, blocks);
}

AVX512 static inline void store_offsets(uint16_t *to, __m256i offsets, __m512i base) {
  _mm512_storeu_si512(to, _mm512_add_epi16(_mm512_cvtepu8_epi16(offsets), base));
}

AVX512 static size_t avx512_list(const uint64_t *masks, size_t blocks, uint16_t *offsets) {
  const __m512i all = _mm512_setr_epi64(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110,
                                        0x1f1e1d1c1b1a1918, 0x2726252423222120, 0x2f2e2d2c2b2a2928,
                                        0x3736353433323130, 0x3f3e3d3c3b3a3938);
  __m512i base = _mm512_setzero_si512();
  size_t count = 0;
  for (size_t block = 0; block < blocks; block++) {
    __m512i picked = _mm512_mask_compress_epi8(all, masks[block], all);
    size_t found = _mm_popcnt_u64(masks[block]);
    store_offsets(offsets + count, _mm512_castsi512_si256(picked), base);
    if (found > 32) store_offsets(offsets + count + 32, _mm512_extracti64x4_epi64(picked, 1), base);
    base = _mm512_add_epi16(base, _mm512_set1_epi16(BLOCK));
    count += found;
  }
  return count;
}

AVX512 static void avx512_widen(const uint16_t *offsets, size_t count, uint64_t base,
                                uint64_t *marks) {
  for (size_t i = 0; i < count; i += 8) {
    __m512i wide = _mm512_cvtepu16_epi64(_mm_loadu_si128((const __m128i *)(offsets + i)));
    _mm512_storeu_si512(marks + i, _mm512_add_epi64(wide, _mm512_set1_epi64((long long)base)));
  }
}

AVX512 static inline __m512i look_up_256(const uint8_t *row, __m512i states) {
  return _mm512_mask_blend_epi8(_mm512_movepi8_mask(states),
                                _mm512_permutex2var_epi8(load(row), states, load(row + 64)),
                                _mm512_permutex2var_epi8(load(row + 128), states, load(row + 192)));
}

AVX512 static void avx512_follow(const uint8_t (*rows)[FOLLOW_ROW], uint32_t state_count,
                                 const uint8_t *symbols, size_t count, uint8_t *states,
                                 uint32_t live) {
  if (state_count <= 16 || (state_count > 64 && live <= 8)) {
    vector_avx2.follow(rows, state_count, symbols, count, states, live);
    return;
  }
  for (uint32_t first = 0; first < live; first += 64) {
    __m512i group = load(states + first);
    for (size_t i = 0; i < count; i++) {
      const uint8_t *row = rows[symbols[i]];
      group =
          state_count <= 64 ? _mm512_permutexvar_epi8(group, load(row)) : look_up_256(row, group);
    }
    _mm512_storeu_si512(states + first, group);
  }
}

const struct vector vector_avx512 = {
    .name = "AVX-512",
    .is_supported = avx512_is_supported,
    .has_avx2 = true,
    .find = avx512_find,
    .sift = avx512_sift,
    .count = avx512_count,
    .list = avx512_list,
    .widen = avx512_widen,
    .follow = avx512_follow,
};
#endif
