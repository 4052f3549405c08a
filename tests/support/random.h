// Seeded random numbers (SplitMix64), the same on every host: struct random random = {seed};
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct random {
  uint64_t state;
};

static inline uint64_t random_next(struct random *random) {
  random->state += 0x9e3779b97f4a7c15;
  uint64_t bits = random->state;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

// From 0 to bound - 1.
static inline uint64_t random_below(struct random *random, uint64_t bound) {
  return (uint64_t)(((unsigned __int128)random_next(random) * bound) >> 64);
}

// From low to high, both included.
static inline uint64_t random_between(struct random *random, uint64_t low, uint64_t high) {
  return low + random_below(random, high - low + 1);
}

static inline bool random_percent(struct random *random, uint32_t percent) {
  return random_below(random, 100) < percent;
}

// Fills `bytes` from the `count` bytes of `alphabet`, or from all 256 if that is NULL.
static inline void random_fill(struct random *random, uint8_t *bytes, size_t size,
                               const char *alphabet, size_t count) {
  for (size_t i = 0; i < size; i++) {
    bytes[i] =
        alphabet ? (uint8_t)alphabet[random_below(random, count)] : (uint8_t)random_next(random);
  }
}
