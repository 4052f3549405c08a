// Private memory for chunks in flight, pooled by engine. Pages for the GPU are pinned, once.
#pragma once

#include "daemon/jobs/budget.h"
#include "kernels/engine.h"

struct pages {
  struct pages *next;
  uint8_t *memory;
  size_t size;
  struct engine *pinned_by;  // or NULL
  uint64_t idle_since;       // in the scheduler's ticks
};

// The last pages in are the first out, so a worker gets back those that are in its cache.
struct page_pool {
  struct pages *idle;
};

// These two are slow: call them on a worker, without the lock.
struct pages *pages_create(size_t size, struct engine *pin_for, struct failure *failure);
void pages_destroy_all(struct pages *list);

// NULL if no idle pages are large enough.
struct pages *page_pool_take(struct page_pool *pool, size_t size);
void page_pool_give(struct page_pool *pool, struct pages *pages, uint64_t tick);

// Moves the pages that were idle before `tick` to `list`, and out of the budget.
void page_pool_trim(struct page_pool *pool, uint64_t tick, struct budget *budget,
                    struct pages **list);
