#include "daemon/jobs/batch.h"

#include "daemon/jobs/parts.h"

static void batch_prepend(struct batch *batch, uint32_t width, uint64_t value) {
  batch->values -= width;
  batch->value_count++;
  value_set(batch->values, width, 0, value);
}

// The engine gave where each record ends.
static void records_shape(struct batch *batch, uint32_t width) {
  if (batch_is_empty(batch)) return;
  batch_prepend(batch, width, 0);
  batch->unfinished = value_get(batch->values, width, batch->value_count - 1) < batch->data_size;
  if (batch->unfinished) value_set(batch->values, width, batch->value_count++, batch->data_size);
}

void batch_shape(struct batch *batch, const struct batcher *batcher) {
  if (batcher->result == RESULT_RECORDS) records_shape(batch, batcher->width);
  if (batcher->result == RESULT_PARTS) parts_thin(batch, batcher);
}

// A start says nothing until a value follows it, and if the job fails none may.
static bool ends_with_lone_start(const struct batch *batch, const struct batcher *batcher) {
  if (batcher->result == RESULT_SPANS) return batch->value_count % 2 == 1;
  return result_has_closing_offset(batcher->result) &&
         batcher->value_count + batch->value_count == 1;
}

void batch_close(struct batch *batch, struct batcher *batcher) {
  if (batcher->holds_value) batch_prepend(batch, batcher->width, batcher->held_value);
  batcher->holds_value = ends_with_lone_start(batch, batcher) && batch->value_count > 0;
  if (batcher->holds_value) {
    batcher->held_value = value_get(batch->values, batcher->width, --batch->value_count);
  }
  batcher->data_size += batch->data_size;
  batcher->value_count += batch->value_count;
}

void batch_join(struct batch *batch, struct batcher *batcher) {
  if (batch->stream != STREAM_RESULT) return;
  if (batch->record_start == NO_POSITION) batch->record_start = batcher->record_start;
  batcher->record_start = batch->record_start;
  if (batcher->result == RESULT_PARTS) parts_join(batch, batcher);
  batch_close(batch, batcher);
}
