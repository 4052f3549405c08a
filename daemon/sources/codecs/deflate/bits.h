// Reads bits, lowest first. Zeros follow the input's end, so a caller reads a whole header or
// symbol and only then asks whether it was all there.
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct bits {
  const uint8_t *data;
  size_t size;        // in bytes
  uint64_t position;  // in bits; it may lie past the end
};

static inline uint64_t load_word(const uint8_t *at) {
  uint64_t word;
  memcpy(&word, at, sizeof word);
  return le64toh(word);
}

static inline uint64_t low_bits(uint64_t word, unsigned count) {
  return word & (((uint64_t)1 << count) - 1);
}

// The next 57 bits or more.
static inline uint64_t bits_peek(const struct bits *bits) {
  uint64_t at = bits->position / 8;
  if (at + 8 <= bits->size) return load_word(bits->data + at) >> bits->position % 8;
  uint64_t word = 0;
  for (uint64_t i = at; i < bits->size; i++) word |= (uint64_t)bits->data[i] << 8 * (i - at);
  return word >> bits->position % 8;
}

// Up to 32 bits.
static inline uint32_t bits_take(struct bits *bits, unsigned count) {
  uint32_t value = (uint32_t)low_bits(bits_peek(bits), count);
  bits->position += count;
  return value;
}

static inline void bits_align(struct bits *bits) {
  bits->position += -bits->position % 8;
}

static inline bool bits_overran(const struct bits *bits) {
  return bits->position > (uint64_t)8 * bits->size;
}
