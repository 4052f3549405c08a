// The few operations that have a version for each instruction set. All else is written once.
//
// They work on blocks of 64 bytes. A block's mask has a bit for each byte, the first byte's lowest.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/cpu/lookup.h"
#include "kernels/cpu/nibble_set.h"
#include "kernels/program.h"

// For code that runs only if the vector `has_avx2`.
#ifdef __x86_64__
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))
#else
#define TARGET_AVX2
#endif

// For code that is compiled once for each target, or for each mix of its constant arguments.
#define INLINE static inline __attribute__((always_inline))

typedef uint8_t bytes16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint8_t bytes32 __attribute__((vector_size(32), aligned(1), may_alias));

enum {
  BLOCK = 64,
  TILE_SIZE = 8192,                 // see tile.h
  TILE_REACH = MARGIN + TILE_SIZE,  // a delimiter that matters can end past the tile
  LIST_SLACK = 64,                  // `list` and `widen` may write this many entries too many
  STATE_ROW = 256,  // the bytes in a row of next states, and in the array of states to step
  ID_COUNT = 64,    // see trace.h
  SMALL_LIMIT = 8,  // the most states, and symbols, of a small machine
  GRAMS_IN_BLOCK = BLOCK / 4,
};

// A machine whose whole table fits a register.
struct small {
  uint32_t radix;                   // how many symbols there are
  uint8_t by_id[ID_COUNT];          // the next state times 8, by state * 8 + symbol
  uint32_t by_symbol[SMALL_LIMIT];  // nibble s is the next state after state s
};

struct vector {
  const char *name;
  bool (*is_supported)(void);
  bool has_avx2;       // and BMI2
  bool has_permutes;   // it can permute any bytes, so `classify` costs next to nothing
  uint32_t bulk_cost;  // about how many instructions the bulk path takes for a block

  // Sets the bit of each byte that is `first` and has `last` at that distance behind it.
  void (*find)(const uint8_t *data, size_t blocks, uint8_t first, uint8_t last, size_t distance,
               uint64_t *masks);

  // Sets the bit of each byte that the set matches, in itself or through a neighbour in `data`,
  // which is from one block to a tile.
  void (*match_bytes)(const uint8_t *data, size_t blocks, const struct nibble_set *nibble_set,
                      uint64_t *masks);

  // Counts the set bits.
  size_t (*count)(const uint64_t *masks, size_t blocks);

  // Writes the offsets of the set bits, and returns how many there are. It takes up to TILE_REACH.
  size_t (*list)(const uint64_t *masks, size_t blocks, uint16_t *offsets);

  // Turns offsets into marks.
  void (*widen)(const uint16_t *offsets, size_t count, uint64_t base, uint64_t *marks);

  // symbols[i] = classes[bytes[i]] + contexts[i]
  void (*classify)(const struct lookup *classes, const uint8_t *bytes, const uint8_t *contexts,
                   size_t blocks, uint8_t *symbols);

  // Reads each four symbols as the digits of one number, the lowest first. Only with AVX2.
  void (*index_grams)(const struct small *small, const uint8_t *symbols, size_t blocks,
                      uint32_t *gram_indexes);

  // Finds every symbol's id. By now each gram's low byte is its first state times 8. Only with
  // AVX2.
  void (*expand_grams)(const struct small *small, const uint8_t *symbols,
                       const uint32_t *gram_indexes, size_t blocks, uint8_t *ids);

  // Sets the bit of each id whose own bit is in `set`.
  void (*match_ids)(const uint8_t *ids, size_t blocks, uint64_t set, uint64_t *masks);

  // substituted[i] = bytes[i] & keeps[ids[i]] | texts[ids[i]]
  void (*substitute)(const struct lookup *keeps, const struct lookup *texts, const uint8_t *ids,
                     const uint8_t *bytes, size_t blocks, uint8_t *substituted);

  // Copies the bytes whose bits are set, and returns how many. May clear a block's worth more.
  size_t (*compress)(const uint8_t *bytes, const uint64_t *masks, size_t blocks, uint8_t *to);

  // Takes each of the first `live` states through the symbols, where rows[symbol][state] is the
  // next. The other entries of `states` must be valid too, and may change.
  void (*step_states)(const uint8_t (*rows)[STATE_ROW], uint32_t state_count,
                      const uint8_t *symbols, size_t count, uint8_t *states, uint32_t live);
};

extern const struct vector vector_portable;
#ifdef __x86_64__
extern const struct vector vector_avx2, vector_avx512;
#endif

static inline size_t blocks_for(size_t bytes) {
  return (bytes + BLOCK - 1) / BLOCK;
}

// The bits for the bytes of its block that come before this offset.
static inline uint64_t bits_below(size_t offset) {
  return (1ULL << offset % BLOCK) - 1;
}

// Clears what the last block has past `size` bytes.
static inline void masks_trim(uint64_t *masks, size_t size) {
  if (size % BLOCK) masks[size / BLOCK] &= bits_below(size);
}

// Joins a block's bits for the three kinds of match in `match_bytes`. Each mask depends on the
// blocks on both sides, so it is stored along with the next; the caller stores the `last`.
struct match_joiner {
  uint64_t last, carry;
};

static inline void match_joiner_store(struct match_joiner *match_joiner, uint64_t *masks,
                                      size_t block, uint64_t self, uint64_t next,
                                      uint64_t previous) {
  if (block > 0) masks[block - 1] = match_joiner->last | previous << 63;
  match_joiner->last = self | next << 1 | match_joiner->carry | previous >> 1;
  match_joiner->carry = next >> 63;
}
