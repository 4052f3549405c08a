#include "daemon/jobs/parts.h"

#include "daemon/jobs/basics.h"

// The index of the first value that is at least `target`, from `low` on.
static size_t first_at_least(const struct batch *batch, uint32_t width, size_t low,
                             uint64_t target) {
  size_t high = batch->value_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (value_get(batch->values, width, middle) < target) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void parts_thin(struct batch *batch, const struct batcher *batcher) {
  uint64_t size = batcher->part_size;
  size_t kept = 0;
  for (size_t i = 0; i < batch->value_count;) {
    uint64_t start = value_get(batch->values, batcher->width, i);
    value_set(batch->values, batcher->width, kept++, start);
    i = first_at_least(batch, batcher->width, i + 1, capped_sum(start - start % size, size));
  }
  batch->value_count = kept;
}

void parts_join(struct batch *batch, struct batcher *batcher) {
  if (batch->value_count == 0) return;
  uint32_t width = batcher->width;
  uint64_t first = value_get(batch->values, width, 0) / batcher->part_size;
  uint64_t last = value_get(batch->values, width, batch->value_count - 1) / batcher->part_size;
  if (batcher->has_part && first == batcher->last_part) {
    batch->values += width;
    batch->value_count--;
  }
  batcher->has_part = true;
  batcher->last_part = last;
}
