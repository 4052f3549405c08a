#include "daemon/sources/origins/coverage.h"

#include <string.h>

#include "daemon/sources/common.h"

void coverage_free(struct coverage *coverage) {
  free(coverage->stretches);
}

// The index of the first stretch that ends at `position` or later.
static size_t coverage_search(const struct coverage *coverage, uint64_t position) {
  size_t low = 0, high = coverage->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (coverage->stretches[middle].end < position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

struct stretch coverage_find(const struct coverage *coverage, struct stretch within) {
  size_t i = coverage_search(coverage, within.begin + 1);
  if (i == coverage->count) return (struct stretch){within.end, within.end};
  struct stretch found = coverage->stretches[i];
  return (struct stretch){clamp(found.begin, within.begin, within.end),
                          smaller(found.end, within.end)};
}

struct stretch coverage_trim(const struct coverage *coverage, struct stretch stretch) {
  struct stretch first = coverage_find(coverage, stretch);
  if (first.begin == stretch.begin) stretch.begin = first.end;
  size_t last = coverage_search(coverage, stretch.end);
  if (last < coverage->count)
    stretch.end = clamp(coverage->stretches[last].begin, stretch.begin, stretch.end);
  return stretch;
}

static bool coverage_make_room(struct coverage *coverage) {
  if (coverage->count < coverage->capacity) return true;
  size_t capacity = larger(8, 2 * coverage->capacity);
  struct stretch *stretches = reallocarray(coverage->stretches, capacity, sizeof *stretches);
  if (stretches) *coverage = (struct coverage){stretches, coverage->count, capacity};
  return stretches != NULL;
}

bool coverage_add(struct coverage *coverage, struct stretch stretch) {
  if (!coverage_make_room(coverage)) return false;
  struct stretch *all = coverage->stretches;
  size_t first = coverage_search(coverage, stretch.begin), past = first;
  for (; past < coverage->count && all[past].begin <= stretch.end; past++) {
    stretch.begin = smaller(stretch.begin, all[past].begin);
    stretch.end = larger(stretch.end, all[past].end);
  }
  memmove(all + first + 1, all + past, (coverage->count - past) * sizeof *all);
  all[first] = stretch;
  coverage->count = first + 1 + (coverage->count - past);
  return true;
}
