// The one budget for host memory: rings, chunks in flight, feeds and decoders.
//
// Every running job may have the little that it needs to advance. It gets more only while it holds
// less than is still free, so jobs that nobody reads can never take it all.
#pragma once

#include "daemon/jobs/basics.h"

struct budget {
  uint64_t limit, used;
};

static inline uint64_t budget_free(const struct budget *budget) {
  return budget->limit - smaller(budget->used, budget->limit);
}

static inline bool budget_allows(const struct budget *budget, uint64_t held, uint64_t more) {
  return held + more <= budget_free(budget);
}
