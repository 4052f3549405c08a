#include "daemon/memory/pages.h"

#include <sys/mman.h>

#include "daemon/memory/internal.h"

static struct pages *pages_reuse(struct page_pool *pool, struct holder *holder, size_t size,
                                 enum priority priority) {
  struct pages **at = &pool->idle;
  while (*at && ((*at)->size < size || (*at)->size > size + size / 2)) at = &(*at)->next;
  struct pages *pages = *at;
  if (!pages || !holder_has_room(holder, pages->size, priority, false)) return NULL;
  *at = pages->next;
  pages->charge = holder_charge(holder);
  charge_take_idle(&pages->charge, pages->size);
  return pages;
}

struct pages *pages_take_locked(struct page_pool *pool, struct holder *holder, size_t size,
                                enum priority priority, struct failure *failure) {
  struct pages *pages = pages_reuse(pool, holder, size, priority);
  if (pages || !holder_has_room(holder, size, priority, true)) return pages;
  pages = allocate(sizeof *pages, failure);
  if (!pages) return NULL;
  *pages = (struct pages){.size = size, .charge = holder_charge(holder)};
  charge_set_locked(&pages->charge, size);
  return pages;
}

void pages_give_locked(struct page_pool *pool, struct pages *pages) {
  if (!pages->memory) {
    charge_set_locked(&pages->charge, 0);
    free(pages);
    return;
  }
  charge_make_idle(&pages->charge);
  pages->idle_since = pages->charge.account->ledger->tick;
  pages->next = pool->idle;
  pool->idle = pages;
}

bool pages_map(struct pages *pages, struct engine *pin_for, struct failure *failure) {
  if (pages->memory) return true;
  void *memory =
      mmap(NULL, pages->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return fail_memory(failure);
  pages->memory = memory;
  if (pin_for) {
    struct failure ignored;  // unpinned pages are only slower
    madvise(memory, pages->size, MADV_HUGEPAGE);
    if (engine_pin(pin_for, memory, pages->size, &ignored)) pages->pinned_by = pin_for;
  }
  return true;
}

struct pages *page_pool_trim(struct page_pool *pool, struct ledger *ledger, uint64_t ticks) {
  struct pages *list = NULL;
  workers_lock(ledger->workers);
  for (struct pages **at = &pool->idle; *at;) {
    struct pages *pages = *at;
    if (ledger->tick - pages->idle_since < ticks) {
      at = &pages->next;
      continue;
    }
    *at = pages->next;
    pages->next = list;
    list = pages;
  }
  workers_unlock(ledger->workers);
  return list;
}

void pages_destroy(void *list) {
  for (struct pages *pages = list, *next; pages; pages = next) {
    next = pages->next;
    if (pages->pinned_by) engine_unpin(pages->pinned_by, pages->memory);
    munmap(pages->memory, pages->size);
    ledger_forget_idle(pages->charge.account->ledger, pages->size);
    free(pages);
  }
}
