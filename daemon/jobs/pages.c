#include "daemon/jobs/pages.h"

#include <stdlib.h>
#include <sys/mman.h>

struct pages *pages_create(size_t size, struct engine *pin_for, struct failure *failure) {
  struct pages *pages = malloc(sizeof *pages);
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (!pages || memory == MAP_FAILED) {
    if (memory != MAP_FAILED) munmap(memory, size);
    free(pages);
    fail_memory(failure);
    return NULL;
  }
  *pages = (struct pages){.memory = memory, .size = size};
  if (pin_for) {
    struct failure ignored;  // unpinned pages are only slower
    madvise(memory, size, MADV_HUGEPAGE);
    if (engine_pin(pin_for, memory, size, &ignored)) pages->pinned_by = pin_for;
  }
  return pages;
}

void pages_destroy_all(struct pages *list) {
  while (list) {
    struct pages *pages = list;
    list = pages->next;
    if (pages->pinned_by) engine_unpin(pages->pinned_by, pages->memory);
    munmap(pages->memory, pages->size);
    free(pages);
  }
}

struct pages *page_pool_take(struct page_pool *pool, size_t size) {
  struct pages **at = &pool->idle;
  while (*at && (*at)->size < size) at = &(*at)->next;
  struct pages *pages = *at;
  if (pages) *at = pages->next;
  return pages;
}

void page_pool_give(struct page_pool *pool, struct pages *pages, uint64_t tick) {
  pages->idle_since = tick;
  pages->next = pool->idle;
  pool->idle = pages;
}

void page_pool_trim(struct page_pool *pool, uint64_t tick, struct budget *budget,
                    struct pages **list) {
  for (struct pages **at = &pool->idle; *at;) {
    struct pages *pages = *at;
    if (pages->idle_since >= tick) {
      at = &pages->next;
      continue;
    }
    *at = pages->next;
    budget->used -= pages->size;
    pages->next = *list;
    *list = pages;
  }
}
