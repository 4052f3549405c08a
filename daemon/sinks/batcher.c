#include "daemon/sinks/batcher.h"

static void batch_prepend(struct batch *batch, uint32_t width, uint64_t value) {
  batch->values -= width;
  batch->value_count++;
  value_set(batch->values, width, 0, value);
}

// The engine gave where each record ends.
static void records_shape(struct batch *batch, uint32_t width) {
  if (batch->data_size == 0 && batch->value_count == 0) return;
  batch_prepend(batch, width, 0);
  batch->unfinished = value_get(batch->values, width, batch->value_count - 1) < batch->data_size;
  if (batch->unfinished) value_set(batch->values, width, batch->value_count++, batch->data_size);
}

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

// Keeps the first start at or after each multiple of the size.
static void parts_shape(struct batch *batch, uint32_t width, uint64_t size) {
  size_t kept = 0;
  for (size_t i = 0; i < batch->value_count;) {
    uint64_t start = value_get(batch->values, width, i);
    value_set(batch->values, width, kept++, start);
    i = first_at_least(batch, width, i + 1, capped_sum(start - start % size, size));
  }
  batch->value_count = kept;
}

void batch_shape(struct batch *batch, const struct batcher *batcher) {
  enum layout layout = sink_layout(batcher->sink, batch->stream);
  if (layout == LAYOUT_RECORDS) records_shape(batch, batcher->sink->width);
  if (layout == LAYOUT_PARTS) parts_shape(batch, batcher->sink->width, batcher->part_size);
}

// Drops the first start if the batch in front has begun that part.
static void parts_join(struct batch *batch, struct batcher *batcher) {
  if (batch->value_count == 0) return;
  uint32_t width = batcher->sink->width;
  uint64_t first = value_get(batch->values, width, 0) / batcher->part_size;
  uint64_t last = value_get(batch->values, width, batch->value_count - 1) / batcher->part_size;
  if (batcher->has_part && first == batcher->last_part) {
    batch->values += width;
    batch->value_count--;
  }
  batcher->has_part = true;
  batcher->last_part = last;
}

// A start says nothing until a value follows it, and if the job fails none may.
static bool ends_with_lone_start(const struct batch *batch, const struct sink *sink) {
  if (sink->layout == LAYOUT_SPANS) return batch->value_count % 2 == 1;
  return layout_has_closing_offset(sink->layout) && sink->given.value_count == 0 &&
         batch->value_count == 1;
}

void batch_join(struct batch *batch, struct batcher *batcher) {
  const struct sink *sink = batcher->sink;
  if (batch->record_start == NO_POSITION) batch->record_start = batcher->record_start;
  batcher->record_start = batch->record_start;
  if (sink->layout == LAYOUT_PARTS && !batch->is_closing) parts_join(batch, batcher);
  if (batcher->holds_value) batch_prepend(batch, sink->width, batcher->held_value);
  batcher->holds_value = ends_with_lone_start(batch, sink);
  if (batcher->holds_value)
    batcher->held_value = value_get(batch->values, sink->width, --batch->value_count);
}
