#include "daemon/sources/origins/checksum.h"

#include <pthread.h>
#include <string.h>

#include "daemon/sources/common.h"

#ifdef __x86_64__
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2")))
#define AVX512 __attribute__((target("avx512f")))
#endif

// Vectors go in pairs, so that a running sum need not wait for each.
enum { LINE_SIZE = 128, BLOCK_SIZE = 4096 };

// The two words of each eight bytes share a key, and this factor tells them apart.
#define HIGH_FACTOR 0x9E3779B97F4A7C15

// Sums whole lines of one block.
typedef uint64_t lines_sum(const uint8_t *data, const uint64_t *keys, size_t size);

static _Alignas(LINE_SIZE) uint64_t block_keys[BLOCK_SIZE / 8];  // of 32 bits each
static lines_sum *sum_lines;
static pthread_once_t once = PTHREAD_ONCE_INIT;

// SplitMix64.
static uint64_t random_odd(uint64_t seed) {
  uint64_t bits = (seed + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return (bits ^ bits >> 31) | 1;
}

static uint64_t sum_lines_portable(const uint8_t *data, const uint64_t *keys, size_t size) {
  uint64_t low = 0, high = 0;
  for (size_t at = 0; at < size; at += 8) {
    uint64_t words;
    memcpy(&words, data + at, 8);
    low += (words & UINT32_MAX) * keys[at / 8];
    high += (words >> 32) * keys[at / 8];
  }
  return low + high * HIGH_FACTOR;
}

#ifdef __x86_64__
AVX2 static uint64_t lanes_sum(__m256i lanes) {
  __m128i pair = _mm_add_epi64(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
  return (uint64_t)pair[0] + (uint64_t)pair[1];
}

AVX2 static __m256i dot_avx2(__m256i a, __m256i b, const __m256i *key) {
  return _mm256_add_epi64(_mm256_mul_epu32(a, key[0]), _mm256_mul_epu32(b, key[1]));
}

AVX2 static uint64_t sum_lines_avx2(const uint8_t *data, const uint64_t *keys, size_t size) {
  __m256i low = _mm256_setzero_si256(), high = low;
#pragma GCC unroll 2
  for (size_t at = 0; at < size; at += 2 * sizeof low) {
    const __m256i *from = (const __m256i *)(data + at), *key = (const __m256i *)(keys + at / 8);
    __m256i a = _mm256_lddqu_si256(from), b = _mm256_lddqu_si256(from + 1);
    low = _mm256_add_epi64(low, dot_avx2(a, b, key));
    high =
        _mm256_add_epi64(high, dot_avx2(_mm256_srli_epi64(a, 32), _mm256_srli_epi64(b, 32), key));
  }
  return lanes_sum(low) + lanes_sum(high) * HIGH_FACTOR;
}

AVX512 static __m256i halves_sum(__m512i lanes) {
  return _mm256_add_epi64(_mm512_castsi512_si256(lanes), _mm512_extracti64x4_epi64(lanes, 1));
}

AVX512 static __m512i dot_avx512(__m512i a, __m512i b, const __m512i *key) {
  return _mm512_add_epi64(_mm512_mul_epu32(a, key[0]), _mm512_mul_epu32(b, key[1]));
}

AVX512 static uint64_t sum_lines_avx512(const uint8_t *data, const uint64_t *keys, size_t size) {
  __m512i low = _mm512_setzero_si512(), high = low;
#pragma GCC unroll 2
  for (size_t at = 0; at < size; at += 2 * sizeof low) {
    const __m512i *key = (const __m512i *)(keys + at / 8);
    __m512i a = _mm512_loadu_si512(data + at), b = _mm512_loadu_si512(data + at + sizeof a);
    __asm__("" : "+v"(a), "+v"(b));  // or GCC loads each twice
    low = _mm512_add_epi64(low, dot_avx512(a, b, key));
    high =
        _mm512_add_epi64(high, dot_avx512(_mm512_srli_epi64(a, 32), _mm512_srli_epi64(b, 32), key));
  }
  return lanes_sum(halves_sum(low)) + lanes_sum(halves_sum(high)) * HIGH_FACTOR;
}
#endif

static bool width_choose(size_t width) {
  lines_sum *chosen = width == 8 ? sum_lines_portable : NULL;
#ifdef __x86_64__
  if (width == 32 && __builtin_cpu_supports("avx2")) chosen = sum_lines_avx2;
  // Earlier CPUs with AVX-512 slow their clock for it.
  if (width == 64 && __builtin_cpu_supports("avx512vbmi2")) chosen = sum_lines_avx512;
#endif
  if (chosen) sum_lines = chosen;
  return chosen != NULL;
}

static void checksum_set_up(void) {
  for (size_t i = 0; i < BLOCK_SIZE / 8; i++) block_keys[i] = (uint32_t)random_odd(~i);
  if (!width_choose(64) && !width_choose(32)) width_choose(8);
}

bool checksum_use_width(size_t width) {
  pthread_once(&once, checksum_set_up);
  return width_choose(width);
}

static uint64_t lines_checksum(uint64_t position, const uint8_t *data, size_t size) {
  const uint64_t *keys = block_keys + position % BLOCK_SIZE / 8;
  return sum_lines(data, keys, size) * random_odd(position / BLOCK_SIZE);
}

// Zeros add nothing, so they fill up the line.
static uint64_t part_of_line_checksum(uint64_t position, const uint8_t *data, size_t size) {
  uint8_t line[LINE_SIZE] = {0};
  memcpy(line + position % LINE_SIZE, data, size);
  return lines_checksum(position - position % LINE_SIZE, line, LINE_SIZE);
}

uint64_t checksum_of(uint64_t position, const uint8_t *data, size_t size) {
  pthread_once(&once, checksum_set_up);
  uint64_t sum = 0;
  for (size_t step; size > 0; position += step, data += step, size -= step) {
    if (position % LINE_SIZE > 0 || size < LINE_SIZE) {
      step = smaller(size, LINE_SIZE - position % LINE_SIZE);
      sum += part_of_line_checksum(position, data, step);
    } else {
      step = smaller(size - size % LINE_SIZE, BLOCK_SIZE - position % BLOCK_SIZE);
      sum += lines_checksum(position, data, step);
    }
  }
  return sum;
}

void checksum_feed(struct checksum *checksum, const uint8_t *data, size_t size) {
  uint64_t begin = larger(checksum->position, checksum->stretch.begin);
  uint64_t end = smaller(checksum->position + size, checksum->stretch.end);
  if (begin < end)
    checksum->sum += checksum_of(begin, data + (begin - checksum->position), end - begin);
  checksum->position += size;
}
