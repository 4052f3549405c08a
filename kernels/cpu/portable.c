// vector.h in plain C, on eight bytes at a time.
#include <endian.h>
#include <string.h>

#include "kernels/cpu/vector.h"

static const uint64_t EACH_BYTE = 0x0101010101010101;

static bool portable_is_supported(void) {
  return true;
}

// A bit for each byte of `word` that is not zero.
static uint64_t nonzero_bytes(uint64_t word) {
  const uint64_t low_bits = 0x7f * EACH_BYTE;
  uint64_t tops = (((word & low_bits) + low_bits) | word) & ~low_bits;
  return tops * 0x0002040810204081 >> 56;
}

static uint64_t equal_bytes(const uint8_t *block, uint8_t byte) {
  uint64_t different = 0;
#pragma GCC unroll 8
  for (int i = 0; i < BLOCK; i += 8) {
    uint64_t word;
    memcpy(&word, block + i, sizeof word);
    different |= nonzero_bytes(le64toh(word) ^ byte * EACH_BYTE) << i;
  }
  return ~different;
}

static void portable_find(const uint8_t *data, size_t blocks, uint8_t first, uint8_t last,
                          size_t distance, uint64_t *masks) {
  for (size_t block = 0; block < blocks; block++)
    masks[block] = equal_bytes(data + block * BLOCK, first);
  if (distance == 0) return;
  for (size_t block = 0; block < blocks; block++)
    masks[block] &= equal_bytes(data + block * BLOCK + distance, last);
}

static void portable_match_bytes(const uint8_t *data, size_t blocks,
                                 const struct nibble_set *nibble_set, uint64_t *masks) {
  struct match_joiner match_joiner = {0};
  for (size_t block = 0; block < blocks; block++) {
    uint64_t self = 0;
    uint64_t next = 0;
    uint64_t previous = 0;
    for (int i = 0; i < BLOCK; i += 8, data += 8) {
      uint64_t buckets = 0;
#pragma GCC unroll 8
      for (int j = 0; j < 8; j++) buckets |= (uint64_t)nibble_set->buckets[data[j]] << 8 * j;
      self |= nonzero_bytes(buckets) << i;
      next |= nonzero_bytes(buckets & nibble_set->next * EACH_BYTE) << i;
      previous |= nonzero_bytes(buckets & nibble_set->previous * EACH_BYTE) << i;
    }
    match_joiner_store(&match_joiner, masks, block, self, next, previous);
  }
  masks[blocks - 1] = match_joiner.last;
}

static size_t portable_count(const uint64_t *masks, size_t blocks) {
  size_t count = 0;
  for (size_t block = 0; block < blocks; block++) count += __builtin_popcountll(masks[block]);
  return count;
}

static size_t portable_list(const uint64_t *masks, size_t blocks, uint16_t *offsets) {
  size_t count = 0;
  for (size_t block = 0; block < blocks; block++) {
    for (uint64_t mask = masks[block]; mask; mask &= mask - 1) {
      offsets[count++] = (uint16_t)(block * BLOCK + __builtin_ctzll(mask));
    }
  }
  return count;
}

static void portable_widen(const uint16_t *offsets, size_t count, uint64_t base, uint64_t *marks) {
  for (size_t i = 0; i < count; i++) marks[i] = base + offsets[i];
}

static void portable_classify(const struct lookup *classes, const uint8_t *bytes,
                              const uint8_t *contexts, size_t blocks, uint8_t *symbols) {
#pragma GCC unroll 8
  for (size_t i = 0; i < blocks * BLOCK; i++) symbols[i] = classes->values[bytes[i]] + contexts[i];
}

static void portable_match_ids(const uint8_t *ids, size_t blocks, uint64_t set, uint64_t *masks) {
  for (size_t block = 0; block < blocks; block++, ids += BLOCK) {
    uint64_t mask = 0;
#pragma GCC unroll 8
    for (int i = BLOCK - 1; i >= 0; i--) mask = mask * 2 + (set >> ids[i] & 1);
    masks[block] = mask;
  }
}

static void portable_substitute(const struct lookup *keeps, const struct lookup *texts,
                                const uint8_t *ids, const uint8_t *bytes, size_t blocks,
                                uint8_t *substituted) {
  for (size_t i = 0; i < blocks * BLOCK; i++) {
    substituted[i] = (bytes[i] & keeps->values[ids[i]]) | texts->values[ids[i]];
  }
}

static size_t portable_compress(const uint8_t *bytes, const uint64_t *masks, size_t blocks,
                                uint8_t *to) {
  size_t count = 0;
  for (size_t block = 0; block < blocks; block++, bytes += BLOCK) {
    for (uint64_t mask = masks[block]; mask; mask &= mask - 1)
      to[count++] = bytes[__builtin_ctzll(mask)];
  }
  return count;
}

// Eight states at a time, which is enough to hide the latency of a load.
static void portable_step_states(const uint8_t (*rows)[STATE_ROW], uint32_t state_count,
                                 const uint8_t *symbols, size_t count, uint8_t *states,
                                 uint32_t live) {
  (void)state_count;
  for (uint32_t first = 0; first < live; first += 8) {
    size_t group[8];
    for (int j = 0; j < 8; j++) group[j] = states[first + j];
    for (size_t i = 0; i < count; i++) {
      const uint8_t *row = rows[symbols[i]];
#pragma GCC unroll 8
      for (int j = 0; j < 8; j++) group[j] = row[group[j]];
    }
    for (int j = 0; j < 8; j++) states[first + j] = (uint8_t)group[j];
  }
}

const struct vector vector_portable = {
    .name = "portable",
    .is_supported = portable_is_supported,
    .bulk_cost = 500,
    .find = portable_find,
    .match_bytes = portable_match_bytes,
    .count = portable_count,
    .list = portable_list,
    .widen = portable_widen,
    .classify = portable_classify,
    .match_ids = portable_match_ids,
    .substitute = portable_substitute,
    .compress = portable_compress,
    .step_states = portable_step_states,
};
