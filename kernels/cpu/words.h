// Reads plain values eight digits at a time, with no branch on their length. Each function reads
// past its text, as far as CELL_ROOM allows. They take a part of what plain.h does.
#pragma once

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "kernels/columns/plain.h"

// A bit for each of 16 bytes.
static inline uint32_t bytes_equal(const uint8_t *at, uint8_t byte) {
#ifdef __SSE2__
  __m128i bytes = _mm_loadu_si128((const __m128i *)at);
  return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)byte)));
#else
  uint32_t mask = 0;
  for (int i = 0; i < 16; i++) mask |= (uint32_t)(at[i] == byte) << i;
  return mask;
#endif
}

static const uint64_t TENS[] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
};

static inline uint64_t word_at(const uint8_t *at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  return word;
}

// From eight bytes less '0', four numbers of 16 bits. `*strays` gets bits if a byte is no digit.
static inline uint64_t word_pairs(uint64_t digits, uint64_t *strays) {
  *strays |= ((digits + EACH_BYTE(0x80 - 10)) | digits) & EACH_BYTE(0x80);
  return (digits * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
}

// The value of 0 to 8 digits.
static inline uint64_t word_digits(const uint8_t *at, uint32_t count, uint64_t *strays) {
  uint32_t half_shift = 32 - 4 * count;
  uint64_t word = word_pairs((word_at(at) ^ EACH_BYTE('0')) << half_shift << half_shift, strays);
  word = (word * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
  return (word * (10000ULL << 32 | 1)) >> 32;
}

// Likewise for up to 16.
static inline uint64_t words_digits(const uint8_t *at, uint32_t count, uint64_t *strays) {
  if (count <= 8) return word_digits(at, count, strays);
  return word_digits(at, count - 8, strays) * TENS[8] + word_digits(at + count - 8, 8, strays);
}

static inline bool words_scan_integer(const uint8_t *at, uint32_t size, struct plain *plain) {
  plain->negative = *at == '-';
  at += plain->negative;
  size -= plain->negative;
  if (size - 1 >= 16) return false;
  uint64_t strays = (*at == '0') & (size > 1);
  plain->word = words_digits(at, size, &strays);
  plain->places = 0;
  return strays == 0;
}

static inline bool words_scan_number(const uint8_t *at, uint32_t size, uint8_t mark,
                                     struct plain *plain) {
  plain->negative = *at == '-';
  at += plain->negative;
  size -= plain->negative;
  if (size > PLAIN_MOST_BYTES) return false;
  uint32_t whole = __builtin_ctz(bytes_equal(at, mark) | 1U << size);
  if (whole - 1 >= 8) return false;
  bool has_mark = whole < size;
  plain->places = size - whole - has_mark;
  uint64_t strays = ((*at == '0') & (whole > 1)) | (has_mark & (plain->places == 0));
  plain->word = word_digits(at, whole, &strays) * TENS[plain->places] +
                words_digits(at + whole + 1, plain->places, &strays);
  return strays == 0;
}

// 2024-01-31, as days since 1970.
static inline bool words_scan_date(const uint8_t *at, int64_t *days) {
  uint64_t front = word_at(at) ^ word_at((const uint8_t *)"0000-00-");
  uint64_t day = word_at(at + 8) ^ EACH_BYTE('0'), strays = front & 0xff0000ff00000000;
  uint64_t pairs = word_pairs((uint32_t)front | (front >> 8 & 0xffff00000000) | day << 48, &strays);
  struct moment moment = {(uint8_t)pairs * 100 + (uint8_t)(pairs >> 16), (uint8_t)(pairs >> 32),
                          .day = (uint8_t)(pairs >> 48)};
  *days = moment_days(&moment);
  bool is_in_any_month = moment.month - 1 < 12 && moment.day - 1 < 28;
  return strays == 0 && year_has_nanoseconds(moment.year) &&
         (is_in_any_month || day_is_real(moment.year, moment.month, moment.day));
}

// 09:05:00, as seconds.
static inline bool words_scan_clock(const uint8_t *at, int64_t *seconds) {
  uint64_t word = word_at(at) ^ word_at((const uint8_t *)"00:00:00"),
           strays = word & 0xff0000ff0000;
  uint64_t pairs = word_pairs(
      (uint16_t)word | (word >> 8 & 0xffff0000) | (word >> 16 & 0xffff00000000), &strays);
  uint8_t hour = (uint8_t)pairs, minute = (uint8_t)(pairs >> 16), second = (uint8_t)(pairs >> 32);
  *seconds = hour * 3600 + minute * 60 + second;
  return strays == 0 && hour < 24 && minute < 60 && second < 60;
}
