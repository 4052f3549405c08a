// The few operations that have a version for each instruction set. All else is written once.
//
// They work on blocks of 64 bytes. A block's mask has a bit for each byte, the first byte's lowest.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/cpu/sieve.h"

enum {
  BLOCK = 64,
  LIST_SLACK = 64,    // `list` and `widen` may write this many entries too many
  FOLLOW_ROW = 256,   // the bytes in a row of next states, and in the array of states to follow
  SURE_COMPARES = 8,  // `find` makes these untested, as a mispredicted branch would cost more
};

struct vector {
  const char *name;
  bool (*is_supported)(void);
  bool has_avx2;  // and BMI2

  // Sets the bit of each byte at which the needle starts.
  void (*find)(const uint8_t *data, size_t blocks, const uint8_t *needle, size_t size,
               uint64_t *masks);

  // Sets the bit of each byte that the sieve picks, in itself or through a neighbour in `data`.
  void (*sift)(const uint8_t *data, size_t blocks, const struct sieve *sieve, uint64_t *masks);

  // Counts the set bits.
  size_t (*count)(const uint64_t *masks, size_t blocks);

  // Writes the offsets of the set bits, and returns how many there are.
  size_t (*list)(const uint64_t *masks, size_t blocks, uint16_t *offsets);

  // Turns offsets into marks.
  void (*widen)(const uint16_t *offsets, size_t count, uint64_t base, uint64_t *marks);

  // Takes each of the first `live` states through the symbols, where rows[symbol][state] is the
  // next. The other entries of `states` must be valid too, and may change.
  void (*follow)(const uint8_t (*rows)[FOLLOW_ROW], uint32_t state_count, const uint8_t *symbols,
                 size_t count, uint8_t *states, uint32_t live);
};

extern const struct vector vector_portable;
#ifdef __x86_64__
extern const struct vector vector_avx2, vector_avx512;
#endif

static inline size_t blocks_for(size_t bytes) {
  return (bytes + BLOCK - 1) / BLOCK;
}

// What every `sift` does with a block's bits for the three picks. Each mask depends on the blocks
// on both sides, so it is stored twice: for now, and for good along with the next.
struct sifting {
  uint64_t last, carry;
};

static inline void sifting_store(struct sifting *sifting, uint64_t *masks, size_t block,
                                 uint64_t self, uint64_t next, uint64_t previous) {
  masks[block - (block > 0)] = sifting->last | previous << 63;
  masks[block] = sifting->last = self | next << 1 | sifting->carry | previous >> 1;
  sifting->carry = next >> 63;
}
