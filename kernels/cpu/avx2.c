// vector.h for AVX2 with BMI2.
#include "kernels/cpu/vector.h"

#ifdef __x86_64__
#include <immintrin.h>
#include <string.h>

static bool avx2_is_supported(void) {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}

TARGET_AVX2 static inline __m256i load(const void *bytes) {
  return _mm256_loadu_si256(bytes);
}

TARGET_AVX2 static inline void store(void *to, __m256i bytes) {
  _mm256_storeu_si256(to, bytes);
}

TARGET_AVX2 static inline __m256i load_twice(const uint8_t *bytes) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)bytes));
}

TARGET_AVX2 static inline uint64_t top_bits(__m256i first, __m256i second) {
  return (uint32_t)_mm256_movemask_epi8(first) | (uint64_t)_mm256_movemask_epi8(second) << 32;
}

TARGET_AVX2 static inline uint64_t equal_bytes(const uint8_t *block, uint8_t byte) {
  __m256i wanted = _mm256_set1_epi8((char)byte);
  return top_bits(_mm256_cmpeq_epi8(load(block), wanted),
                  _mm256_cmpeq_epi8(load(block + 32), wanted));
}

TARGET_AVX2 static void avx2_find(const uint8_t *data, size_t blocks, uint8_t first, uint8_t last,
                                  size_t distance, uint64_t *masks) {
#pragma GCC unroll 4
  for (size_t block = 0; block < blocks; block++)
    masks[block] = equal_bytes(data + block * BLOCK, first);
  if (distance == 0) return;
#pragma GCC unroll 4
  for (size_t block = 0; block < blocks; block++)
    masks[block] &= equal_bytes(data + block * BLOCK + distance, last);
}

TARGET_AVX2 static inline __m256i buckets_of(__m256i bytes, __m256i low, __m256i high) {
  __m256i nibble = _mm256_set1_epi8(0x0f);
  return _mm256_shuffle_epi8(low, bytes & nibble) &
         _mm256_shuffle_epi8(high, _mm256_srli_epi16(bytes, 4) & nibble);
}

TARGET_AVX2 static inline uint64_t nonzero_bytes(__m256i first, __m256i second) {
  __m256i to_top = _mm256_set1_epi8(0x7f);
  return top_bits(_mm256_adds_epu8(first, to_top), _mm256_adds_epu8(second, to_top));
}

TARGET_AVX2 static void avx2_match_bytes(const uint8_t *data, size_t blocks,
                                         const struct nibble_set *nibble_set, uint64_t *masks) {
  const __m256i low = load_twice(nibble_set->low);
  const __m256i high = load_twice(nibble_set->high);
  const __m256i next = _mm256_set1_epi8((char)nibble_set->next);
  const __m256i previous = _mm256_set1_epi8((char)nibble_set->previous);
  struct match_joiner match_joiner = {0};
  for (size_t block = 0; block < blocks; block++, data += BLOCK) {
    __m256i first = buckets_of(load(data), low, high);
    __m256i second = buckets_of(load(data + 32), low, high);
    match_joiner_store(&match_joiner, masks, block, nonzero_bytes(first, second),
                       nonzero_bytes(first & next, second & next),
                       nonzero_bytes(first & previous, second & previous));
  }
  masks[blocks - 1] = match_joiner.last;
}

TARGET_AVX2 static size_t avx2_count(const uint64_t *masks, size_t blocks) {
  size_t count = 0;
#pragma GCC unroll 4
  for (size_t block = 0; block < blocks; block++) count += _mm_popcnt_u64(masks[block]);
  return count;
}

// The bytes of `word` whose bits are set, moved to its low end.
TARGET_AVX2 static inline uint64_t compress_word(uint64_t word, uint8_t bits) {
  return _pext_u64(word, _pdep_u64(bits, 0x0101010101010101) * 0xff);
}

// Writes `base` plus the place of each set bit, and returns how many there are.
TARGET_AVX2 static inline size_t list_byte(uint8_t bits, __m128i base, uint16_t *offsets) {
  uint64_t places = compress_word(0x0706050403020100, bits);
  __m128i wide = _mm_cvtepu8_epi16(_mm_cvtsi64_si128((long long)places));
  _mm_storeu_si128((__m128i *)offsets, _mm_add_epi16(wide, base));
  return _mm_popcnt_u32(bits);
}

TARGET_AVX2 static size_t list_bytes(const uint8_t *bits, size_t size, uint16_t *offsets) {
  __m128i base = _mm_setzero_si128();
  size_t count = 0;
#pragma GCC unroll 8
  for (size_t i = 0; i < size; i++) {
    count += list_byte(bits[i], base, offsets + count);
    base = _mm_add_epi16(base, _mm_set1_epi16(8));
  }
  return count;
}

// Lists the bytes of the masks that may have a bit set.
TARGET_AVX2 static size_t list_occupied(const uint64_t *masks, size_t blocks, uint16_t *indexes) {
  uint8_t occupied[TILE_REACH / BLOCK];
  size_t block = 0;
  for (; block + 4 <= blocks; block += 4) {
    __m256i empty = _mm256_cmpeq_epi8(load(masks + block), _mm256_setzero_si256());
    uint32_t four = ~_mm256_movemask_epi8(empty);
    memcpy(occupied + block, &four, sizeof four);
  }
  memset(occupied + block, 0xff, blocks - block);
  return list_bytes(occupied, blocks, indexes);
}

// Goes by bytes of the masks, so that no branch depends on where the bits are.
TARGET_AVX2 static size_t avx2_list(const uint64_t *masks, size_t blocks, uint16_t *offsets) {
  const uint8_t *bits = (const uint8_t *)masks;
  uint16_t indexes[TILE_REACH / 8 + LIST_SLACK];
  size_t index_count = list_occupied(masks, blocks, indexes), count = 0;
  if (index_count > blocks * 5) return list_bytes(bits, blocks * 8, offsets);
#pragma GCC unroll 4
  for (size_t i = 0; i < index_count; i++) {
    __m128i base = _mm_slli_epi16(_mm_set1_epi16((short)indexes[i]), 3);
    count += list_byte(bits[indexes[i]], base, offsets + count);
  }
  return count;
}

TARGET_AVX2 static void avx2_widen(const uint16_t *offsets, size_t count, uint64_t base,
                                   uint64_t *marks) {
  for (size_t i = 0; i < count; i += 4) {
    __m256i wide = _mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)(offsets + i)));
    _mm256_storeu_si256((__m256i *)(marks + i),
                        _mm256_add_epi64(wide, _mm256_set1_epi64x((long long)base)));
  }
}

// Looks up a block, as two halves.
TARGET_AVX2 static inline void look_up(const struct lookup *lookup, const uint8_t *block,
                                       __m256i *values) {
  const __m256i bytes[2] = {load(block), load(block + 32)};
  values[0] = values[1] = _mm256_set1_epi8((char)lookup->usual);
  for (uint32_t row = 0; row < lookup->row_count; row++) {
    __m256i start = _mm256_set1_epi8((char)lookup->row_starts[row]);
    __m256i changes = load_twice(lookup->changes[row]);
    // A byte of another row gets its top bit set, for which a shuffle gives 0.
    __m256i beyond = _mm256_set1_epi8(0x70);
    values[0] ^= _mm256_shuffle_epi8(changes, _mm256_adds_epu8(bytes[0] ^ start, beyond));
    values[1] ^= _mm256_shuffle_epi8(changes, _mm256_adds_epu8(bytes[1] ^ start, beyond));
  }
}

TARGET_AVX2 static void avx2_classify(const struct lookup *classes, const uint8_t *bytes,
                                      const uint8_t *contexts, size_t blocks, uint8_t *symbols) {
  for (size_t i = 0; i < blocks * BLOCK; i += BLOCK) {
    __m256i values[2];
    look_up(classes, bytes + i, values);
    store(symbols + i, _mm256_add_epi8(values[0], load(contexts + i)));
    store(symbols + i + 32, _mm256_add_epi8(values[1], load(contexts + i + 32)));
  }
}

TARGET_AVX2 static void avx2_index_grams(const struct small *small, const uint8_t *symbols,
                                         size_t blocks, uint32_t *gram_indexes) {
  const __m256i digits = _mm256_set1_epi16((short)(small->radix << 8 | 1));
  const __m256i pairs = _mm256_set1_epi32((int)(small->radix * small->radix << 16 | 1));
#pragma GCC unroll 4
  for (size_t i = 0; i < blocks * BLOCK; i += 32) {
    store(gram_indexes + i / 4,
          _mm256_madd_epi16(_mm256_maddubs_epi16(load(symbols + i), digits), pairs));
  }
}

TARGET_AVX2 static void avx2_expand_grams(const struct small *small, const uint8_t *symbols,
                                          const uint32_t *gram_indexes, size_t blocks,
                                          uint8_t *ids) {
  const __m256i by_symbol = load(small->by_symbol);
  const __m256i seven = _mm256_set1_epi32(7);
  for (size_t i = 0; i < blocks * BLOCK; i += 32) {
    __m256i four = load(symbols + i);
    __m256i state = _mm256_srli_epi32(load(gram_indexes + i / 4), 3) & seven;
    __m256i states = state;
#pragma GCC unroll 3
    for (int done = 0; done < 24; done += 8) {
      __m256i nexts = _mm256_permutevar8x32_epi32(by_symbol, _mm256_srli_epi32(four, done));
      state = _mm256_srlv_epi32(nexts, _mm256_slli_epi32(state, 2)) & seven;
      states |= _mm256_slli_epi32(state, done + 8);
    }
    store(ids + i, _mm256_slli_epi32(states, 3) | four);
  }
}

TARGET_AVX2 static inline __m256i is_in_set(__m256i ids, __m256i set) {
  __m256i bit = _mm256_shuffle_epi8(_mm256_set1_epi64x((long long)0x8040201008040201), ids);
  __m256i byte = _mm256_shuffle_epi8(set, _mm256_srli_epi16(ids, 3) & _mm256_set1_epi8(7));
  return _mm256_cmpeq_epi8(byte & bit, bit);
}

TARGET_AVX2 static void avx2_match_ids(const uint8_t *ids, size_t blocks, uint64_t set,
                                       uint64_t *masks) {
  const __m256i sets = _mm256_set1_epi64x((long long)set);
  for (size_t block = 0; block < blocks; block++, ids += BLOCK) {
    masks[block] = top_bits(is_in_set(load(ids), sets), is_in_set(load(ids + 32), sets));
  }
}

TARGET_AVX2 static void avx2_substitute(const struct lookup *keeps, const struct lookup *texts,
                                        const uint8_t *ids, const uint8_t *bytes, size_t blocks,
                                        uint8_t *substituted) {
  for (size_t i = 0; i < blocks * BLOCK; i += BLOCK) {
    __m256i keep[2];
    __m256i text[2];
    look_up(keeps, ids + i, keep);
    look_up(texts, ids + i, text);
    store(substituted + i, (load(bytes + i) & keep[0]) | text[0]);
    store(substituted + i + 32, (load(bytes + i + 32) & keep[1]) | text[1]);
  }
}

TARGET_AVX2 static size_t avx2_compress(const uint8_t *bytes, const uint64_t *masks, size_t blocks,
                                        uint8_t *to) {
  const uint8_t *bits = (const uint8_t *)masks;
  size_t count = 0;
  for (size_t block = 0; block < blocks; block++, bits += 8) {
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++, bytes += 8) {
      uint8_t kept = bits[i];
      uint64_t word;
      memcpy(&word, bytes, sizeof word);
      word = compress_word(word, kept);
      memcpy(to + count, &word, sizeof word);
      count += _mm_popcnt_u32(kept);
    }
  }
  return count;
}

TARGET_AVX2 static void avx2_step_states(const uint8_t (*rows)[STATE_ROW], uint32_t state_count,
                                         const uint8_t *symbols, size_t count, uint8_t *states,
                                         uint32_t live) {
  if (state_count > 16) {
    vector_portable.step_states(rows, state_count, symbols, count, states, live);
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
    .bulk_cost = 230,
    .find = avx2_find,
    .match_bytes = avx2_match_bytes,
    .count = avx2_count,
    .list = avx2_list,
    .widen = avx2_widen,
    .classify = avx2_classify,
    .index_grams = avx2_index_grams,
    .expand_grams = avx2_expand_grams,
    .match_ids = avx2_match_ids,
    .substitute = avx2_substitute,
    .compress = avx2_compress,
    .step_states = avx2_step_states,
};
#endif
