// Private memory for chunks in flight, kept in a pool for reuse. Pages for a GPU are pinned, once.
#pragma once

#include "daemon/memory/holder.h"
#include "kernels/engine.h"

struct pages {
  uint8_t *memory;  // NULL until they are mapped
  size_t size;
  struct charge charge;
  struct engine *pinned_by;  // or NULL
  struct pages *next;
  uint64_t idle_since;  // a tick
};

// The last pages in are the first out, so a worker gets back those that are in its cache.
struct page_pool {
  struct pages *idle;
};

// Idle pages, or new ones that are charged and still to be mapped. NULL if there is no room, and
// with `failure` set if the heap has none.
struct pages *pages_take_locked(struct page_pool *pool, struct holder *holder, size_t size,
                                enum priority priority, struct failure *failure);
void pages_give_locked(struct page_pool *pool, struct pages *pages);

// Slow, for new pages: call it on a worker.
bool pages_map(struct pages *pages, struct engine *pin_for, struct failure *failure);

// Takes out the pages that have been idle for `ticks`, as a list for pages_destroy, which is slow.
struct pages *page_pool_trim(struct page_pool *pool, struct ledger *ledger, uint64_t ticks);
void pages_destroy(void *list);
