// The one budget for host memory: rings, chunks in flight, feeds and decoders.
//
// Every running job may have the little that it needs to advance. It gets more only while it holds
// less than is still free, and never from the last third. So jobs that nobody reads leave room for
// hundreds of others.
#pragma once

#include "daemon/jobs/basics.h"

struct budget {
  uint64_t limit, used;
};

static inline uint64_t budget_free(const struct budget *budget) {
  return budget->limit - smaller(budget->used, budget->limit);
}

static inline bool budget_allows(const struct budget *budget, uint64_t held, uint64_t more) {
  return larger(held, budget->limit / 3) + more <= budget_free(budget);
}

static inline bool budget_is_tight(const struct budget *budget) {
  return budget_free(budget) < budget->limit / 8 * 3;
}

// The largest chunk or feed for a job that starts now. It keeps those if it stalls.
static inline uint64_t budget_allowance(const struct budget *budget, uint64_t running) {
  uint64_t size =
      budget_is_tight(budget) ? budget_free(budget) / 1024 : budget->limit / 16 / running;
  return larger(size, 64 * KIB);
}
