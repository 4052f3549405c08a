// Groups equal rows. A hash rules out most pairs, and memcmp decides the rest.
#include "kernels/machine/groups.h"

#include <string.h>

static uint64_t row_hash(const uint8_t *row, size_t size) {
  uint64_t hash = 0;
  for (size_t at = 0; at + sizeof hash <= size; at += sizeof hash) {
    uint64_t word = 0;
    memcpy(&word, row + at, sizeof word);
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  }
  return hash;
}

void groups_find(struct groups *groups, const void *rows, size_t row_count, size_t row_size) {
  const uint8_t *table = rows;
  uint64_t hashes[GROUPS_MAX_ROWS];
  uint32_t count = 0;
  for (size_t index = 0; index < row_count; index++) {
    const uint8_t *row = table + index * row_size;
    uint64_t hash = row_hash(row, row_size);
    uint32_t group = 0;
    while (group < count &&
           (hashes[group] != hash ||
            memcmp(table + groups->first_row[group] * row_size, row, row_size) != 0)) {
      group++;
    }
    if (group == count) {
      hashes[count] = hash;
      groups->first_row[count++] = (uint16_t)index;
    }
    groups->of_row[index] = (uint16_t)group;
  }
  groups->count = count;
}
