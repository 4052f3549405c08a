// The options of a job whose records the client writes to shards.
#pragma once

#include "daemon/jobs/spec.h"

// Does nothing for any other job. The spec's source must be set.
bool shard_spec_take(const struct options *options, struct spec *spec, struct failure *failure);

// For their records, or for the summary of a range of them.
static inline bool options_are_for_shards(const struct options *options) {
  return options->result == RESULT_SHARDS || options->for_shards;
}
