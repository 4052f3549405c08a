// Turns what an engine wrote into what a client is promised: spans in whole pairs, records in
// Arrow's layout, parts in place of starts. It moves no output but the few values that it adds.
#pragma once

#include <inttypes.h>

#include "daemon/jobs/options.h"

enum stream { STREAM_RESULT, STREAM_FAULTS, STREAM_REJECTS };

// There is room for one more value in front of `values`, and for one behind them.
struct batch {
  enum stream stream;
  uint8_t *data;
  size_t data_size;
  uint8_t *values;
  size_t value_count;
  bool unfinished;        // its last record goes on in a later batch
  uint64_t position;      // how far the input has been read
  uint64_t record_start;  // of the unfinished record, or NO_POSITION
};

// What a job's batches have in common, and what one leaves to the next.
struct batcher {
  enum result result;
  uint32_t width;
  uint64_t part_size;

  bool holds_value;
  uint64_t held_value;
  uint64_t record_start;  // the last that is known
  bool has_part;
  uint64_t last_part;               // which multiple of part_size the last part began at or after
  uint64_t data_size, value_count;  // given out, in all
};

static inline uint64_t value_get(const uint8_t *values, uint32_t width, size_t index) {
  return width == 4 ? ((const uint32_t *)values)[index] : ((const uint64_t *)values)[index];
}

static inline void value_set(uint8_t *values, uint32_t width, size_t index, uint64_t value) {
  if (width == 4) {
    ((uint32_t *)values)[index] = (uint32_t)value;
  } else {
    ((uint64_t *)values)[index] = value;
  }
}

static inline bool value_fits(uint64_t value, uint32_t width, struct failure *failure) {
  return width == 8 || value <= INT32_MAX ||
         fail(failure, FAILURE_INPUT,
              "offset %" PRIu64 " does not fit in 32 bits: use --offset-width 64", value);
}

// The part that needs no other batch, and so runs in parallel.
void batch_shape(struct batch *batch, const struct batcher *batcher);

// The rest, for each batch in order. It takes constant time.
void batch_join(struct batch *batch, struct batcher *batcher);

// In place of both of the above, for the batch whose one value ends the offsets or parts.
void batch_close(struct batch *batch, struct batcher *batcher);

static inline bool batch_is_empty(const struct batch *batch) {
  return batch->data_size == 0 && batch->value_count == 0;
}
