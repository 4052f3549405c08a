// vector.h for AVX-512 with its byte permutes and compress: Ice Lake, Zen 4 and later.
#include "kernels/cpu/vector.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET_AVX512 \
  __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,avx512bitalg,bmi,bmi2,popcnt")))

static bool avx512_is_supported(void) {
  return vector_avx2.is_supported() && __builtin_cpu_supports("avx512bw") &&
         __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2") &&
         __builtin_cpu_supports("avx512bitalg");
}

TARGET_AVX512 static inline __m512i load(const void *bytes) {
  return _mm512_loadu_si512(bytes);
}

TARGET_AVX512 static inline uint64_t equal_bytes(const uint8_t *block, uint8_t byte) {
  return _mm512_cmpeq_epi8_mask(load(block), _mm512_set1_epi8((char)byte));
}

TARGET_AVX512 static void avx512_find(const uint8_t *data, size_t blocks, uint8_t first,
                                      uint8_t last, size_t distance, uint64_t *masks) {
#pragma GCC unroll 4
  for (size_t block = 0; block < blocks; block++)
    masks[block] = equal_bytes(data + block * BLOCK, first);
  if (distance == 0) return;
#pragma GCC unroll 4
  for (size_t block = 0; block < blocks; block++)
    masks[block] &= equal_bytes(data + block * BLOCK + distance, last);
}

// Sets the bit after each of `nexts`, and before each of `previouses`. It reads nexts[-1] and
// previouses[blocks].
TARGET_AVX512 static void match_neighbours(const uint64_t *nexts, const uint64_t *previouses,
                                           size_t blocks, uint64_t *masks) {
  for (size_t i = 0; i < blocks; i += 8) {
    const __mmask8 held = (__mmask8)_bzhi_u32(0xff, blocks - i);
    __m512i after = _mm512_shldi_epi64(_mm512_maskz_loadu_epi64(held, nexts + i),
                                       _mm512_maskz_loadu_epi64(held, nexts + i - 1), 1);
    __m512i before = _mm512_shrdi_epi64(_mm512_maskz_loadu_epi64(held, previouses + i),
                                        _mm512_maskz_loadu_epi64(held, previouses + i + 1), 1);
    _mm512_mask_storeu_epi64(masks + i, held,
                             _mm512_maskz_loadu_epi64(held, masks + i) | after | before);
  }
}

TARGET_AVX512 static void avx512_match_bytes(const uint8_t *data, size_t blocks,
                                             const struct nibble_set *nibble_set, uint64_t *masks) {
  // A permute looks at six bits. With four copies of each table, only the nibble matters.
  const __m512i low = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)nibble_set->low));
  const __m512i high = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)nibble_set->high));
  const __m512i next = _mm512_set1_epi8((char)nibble_set->next);
  const __m512i previous = _mm512_set1_epi8((char)nibble_set->previous);
  // Bits go to memory as they are, since moving each to a register would cost more than finding it.
  uint64_t nexts[1 + TILE_SIZE / BLOCK], previouses[TILE_SIZE / BLOCK + 1];
  nexts[0] = previouses[blocks] = 0;
  for (size_t block = 0; block < blocks; block++, data += BLOCK) {
    __m512i bytes = load(data);
    __m512i buckets = _mm512_permutexvar_epi8(bytes, low) &
                      _mm512_permutexvar_epi8(_mm512_srli_epi16(bytes, 4), high);
    masks[block] = _mm512_test_epi8_mask(buckets, buckets);
    nexts[1 + block] = _mm512_test_epi8_mask(buckets, next);
    previouses[block] = _mm512_test_epi8_mask(buckets, previous);
  }
  match_neighbours(nexts + 1, previouses, blocks, masks);
}

static size_t avx512_count(const uint64_t *masks, size_t blocks) {
  return vector_avx2.count(masks, blocks);
}

TARGET_AVX512 static inline void store_offsets(uint16_t *to, __m256i offsets, __m512i base) {
  _mm512_storeu_si512(to, _mm512_add_epi16(_mm512_cvtepu8_epi16(offsets), base));
}

TARGET_AVX512 static inline __m512i zero_to_63(void) {
  return _mm512_setr_epi64(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110,
                           0x1f1e1d1c1b1a1918, 0x2726252423222120, 0x2f2e2d2c2b2a2928,
                           0x3736353433323130, 0x3f3e3d3c3b3a3938);
}

// Lists the blocks from `first` to just before `end`, one at a time. A block with more bits than
// `usual`, which is 8 or 16, costs a mispredicted branch.
TARGET_AVX512 INLINE size_t list_blocks(const uint64_t *masks, size_t first, size_t end,
                                        size_t usual, uint16_t *offsets) {
  __m512i base = _mm512_set1_epi16((short)(first * BLOCK));
  size_t count = 0;
  for (size_t block = first; block < end; block++) {
    __m512i compressed = _mm512_mask_compress_epi8(zero_to_63(), masks[block], zero_to_63());
    size_t found = _mm_popcnt_u64(masks[block]);
    // A whole register at an odd address always straddles two cache lines, and a quarter seldom.
    __m128i few = _mm512_castsi512_si128(compressed);
    if (usual == 8) {
      _mm_storeu_si128((__m128i *)(offsets + count),
                       _mm_add_epi16(_mm_cvtepu8_epi16(few), _mm512_castsi512_si128(base)));
    } else {
      _mm256_storeu_si256(
          (__m256i *)(offsets + count),
          _mm256_add_epi16(_mm256_cvtepu8_epi16(few), _mm512_castsi512_si256(base)));
    }
    if (found > usual) store_offsets(offsets + count, _mm512_castsi512_si256(compressed), base);
    if (found > 32)
      store_offsets(offsets + count + 32, _mm512_extracti64x4_epi64(compressed, 1), base);
    base = _mm512_add_epi16(base, _mm512_set1_epi16(BLOCK));
    count += found;
  }
  return count;
}

// Lists eight blocks at once, from a multiple of eight on. False if their masks have over 16 bits
// set, or two in one byte.
TARGET_AVX512 static inline bool list_sparse(const uint64_t *masks, size_t first, uint16_t *offsets,
                                             size_t *count) {
  const __m512i bytes = load(masks + first), less_one = _mm512_sub_epi8(bytes, _mm512_set1_epi8(1));
  const uint64_t set = _mm512_test_epi8_mask(bytes, bytes);
  const size_t found = _mm_popcnt_u64(set);
  if (found > 16 || _mm512_test_epi8_mask(bytes, less_one)) return false;
  __m512i which_byte = _mm512_mask_compress_epi8(bytes, set, zero_to_63());
  // One less than a lone bit sets all the bits below it, so their count is its place.
  __m512i which_bit = _mm512_mask_compress_epi8(bytes, set, _mm512_popcnt_epi8(less_one));
  __m256i listed = _mm256_slli_epi16(_mm256_cvtepu8_epi16(_mm512_castsi512_si128(which_byte)), 3) |
                   _mm256_cvtepu8_epi16(_mm512_castsi512_si128(which_bit)) |
                   _mm256_set1_epi16((short)(first * BLOCK));
  _mm256_storeu_si256((__m256i *)(offsets + *count), listed);
  *count += found;
  return true;
}

TARGET_AVX512 static size_t avx512_list(const uint64_t *masks, size_t blocks, uint16_t *offsets) {
  size_t count = 0, block = 0;
  // A failed try is a mispredicted branch, so the tries end once failures lead by two.
  for (int credit = 2; credit > 0 && block + 8 <= blocks; block += 8) {
    bool listed = list_sparse(masks, block, offsets, &count);
    if (!listed) count += list_blocks(masks, block, block + 8, 8, offsets + count);
    credit += listed ? 1 : -1;
  }
  // From some 2.5 bits a block on, as in CSV with quotes, the wider store pays.
  if (2 * count > 5 * block) return count + list_blocks(masks, block, blocks, 16, offsets + count);
  return count + list_blocks(masks, block, blocks, 8, offsets + count);
}

TARGET_AVX512 static void avx512_widen(const uint16_t *offsets, size_t count, uint64_t base,
                                       uint64_t *marks) {
  for (size_t i = 0; i < count; i += 8) {
    __m512i wide = _mm512_cvtepu16_epi64(_mm_loadu_si128((const __m128i *)(offsets + i)));
    _mm512_storeu_si512(marks + i, _mm512_add_epi64(wide, _mm512_set1_epi64((long long)base)));
  }
}

TARGET_AVX512 static inline __m512i look_up_256(const uint8_t *row, __m512i states) {
  return _mm512_mask_blend_epi8(_mm512_movepi8_mask(states),
                                _mm512_permutex2var_epi8(load(row), states, load(row + 64)),
                                _mm512_permutex2var_epi8(load(row + 128), states, load(row + 192)));
}

TARGET_AVX512 static void avx512_classify(const struct lookup *classes, const uint8_t *bytes,
                                          const uint8_t *contexts, size_t blocks,
                                          uint8_t *symbols) {
  for (size_t i = 0; i < blocks * BLOCK; i += BLOCK) {
    __m512i values = look_up_256(classes->values, load(bytes + i));
    _mm512_storeu_si512(symbols + i, _mm512_add_epi8(values, load(contexts + i)));
  }
}

TARGET_AVX512 static void avx512_index_grams(const struct small *small, const uint8_t *symbols,
                                             size_t blocks, uint32_t *gram_indexes) {
  const __m512i digits = _mm512_set1_epi16((short)(small->radix << 8 | 1));
  const __m512i pairs = _mm512_set1_epi32((int)(small->radix * small->radix << 16 | 1));
  for (size_t i = 0; i < blocks * BLOCK; i += BLOCK) {
    __m512i twos = _mm512_maddubs_epi16(load(symbols + i), digits);
    _mm512_storeu_si512(gram_indexes + i / 4, _mm512_madd_epi16(twos, pairs));
  }
}

TARGET_AVX512 static void avx512_expand_grams(const struct small *small, const uint8_t *symbols,
                                              const uint32_t *gram_indexes, size_t blocks,
                                              uint8_t *ids) {
  const __m512i by_id = load(small->by_id);
  for (size_t i = 0; i < blocks * BLOCK; i += BLOCK) {
    __m512i four = load(symbols + i) | (load(gram_indexes + i / 4) & _mm512_set1_epi32(0xff));
#pragma GCC unroll 3
    for (int done = 8; done < 32; done += 8) {
      __m512i nexts = _mm512_slli_epi32(_mm512_permutexvar_epi8(four, by_id), 8);
      four |= nexts & _mm512_set1_epi32((int)(0xffU << done));
    }
    _mm512_storeu_si512(ids + i, four);
  }
}

TARGET_AVX512 static void avx512_match_ids(const uint8_t *ids, size_t blocks, uint64_t set,
                                           uint64_t *masks) {
  const __m512i members = _mm512_movm_epi8(set);
#pragma GCC unroll 4
  for (size_t block = 0; block < blocks; block++, ids += BLOCK) {
    masks[block] = _mm512_movepi8_mask(_mm512_permutexvar_epi8(load(ids), members));
  }
}

TARGET_AVX512 static void avx512_substitute(const struct lookup *keeps, const struct lookup *texts,
                                            const uint8_t *ids, const uint8_t *bytes, size_t blocks,
                                            uint8_t *substituted) {
  const __m512i keep = load(keeps->values);
  const __m512i text = load(texts->values);
  for (size_t i = 0; i < blocks * BLOCK; i += BLOCK) {
    __m512i kept = load(bytes + i) & _mm512_permutexvar_epi8(load(ids + i), keep);
    _mm512_storeu_si512(substituted + i, kept | _mm512_permutexvar_epi8(load(ids + i), text));
  }
}

TARGET_AVX512 static size_t avx512_compress(const uint8_t *bytes, const uint64_t *masks,
                                            size_t blocks, uint8_t *to) {
  size_t count = 0;
  for (size_t block = 0; block < blocks; block++, bytes += BLOCK) {
    uint64_t mask = masks[block];
    _mm512_storeu_si512(to + count, _mm512_maskz_compress_epi8(mask, load(bytes)));
    count += _mm_popcnt_u64(mask);
  }
  return count;
}

TARGET_AVX512 static void avx512_step_states(const uint8_t (*rows)[STATE_ROW], uint32_t state_count,
                                             const uint8_t *symbols, size_t count, uint8_t *states,
                                             uint32_t live) {
  if (state_count <= 16 || (state_count > 64 && live <= 8)) {
    vector_avx2.step_states(rows, state_count, symbols, count, states, live);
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
    .has_permutes = true,
    .bulk_cost = 110,
    .find = avx512_find,
    .match_bytes = avx512_match_bytes,
    .count = avx512_count,
    .list = avx512_list,
    .widen = avx512_widen,
    .classify = avx512_classify,
    .index_grams = avx512_index_grams,
    .expand_grams = avx512_expand_grams,
    .match_ids = avx512_match_ids,
    .substitute = avx512_substitute,
    .compress = avx512_compress,
    .step_states = avx512_step_states,
};
#endif
