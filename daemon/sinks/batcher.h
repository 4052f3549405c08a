// Turns what an engine wrote into what a client is promised: spans in whole pairs, records in
// Arrow's layout, parts in place of starts. It moves no output but the few values that it adds, for
// which a batch has room for one in front of its values and one behind them.
#pragma once

#include "daemon/sinks/sink.h"

// What a job's batches have in common, and what one leaves to the next.
struct batcher {
  const struct sink *sink;
  uint64_t part_size;

  bool holds_value;
  uint64_t held_value;
  uint64_t record_start;  // the last that is known
  bool has_part;
  uint64_t last_part;  // which multiple of part_size the last part began at or after
};

// The part that needs no other batch, and so runs in parallel.
void batch_shape(struct batch *batch, const struct batcher *batcher);

// The rest, for each batch of the result in order. It takes constant time.
void batch_join(struct batch *batch, struct batcher *batcher);
