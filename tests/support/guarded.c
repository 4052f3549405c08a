// Guarded memory is whole pages between two that allow no access. Fuzzers use it too, so it does
// without Check.
#include "tests/support/guarded.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static size_t page_size(void) {
  return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t whole_pages(size_t size) {
  return (size + page_size() - 1) / page_size() * page_size();
}

uint8_t *guarded_allocate(size_t size, enum guard_side side) {
  size_t usable = whole_pages(size);
  uint8_t *map = mmap(NULL, usable + 2 * page_size(), PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (map == MAP_FAILED) abort();
  uint8_t *first = map + page_size();
  if (mprotect(first, usable, PROT_READ | PROT_WRITE) != 0) abort();
  return side == GUARD_BEFORE ? first : first + usable - size;
}

void guarded_free(void *memory, size_t size) {
  uint8_t *first = (uint8_t *)memory - (uintptr_t)memory % page_size();
  if (munmap(first - page_size(), whole_pages(size) + 2 * page_size()) != 0) abort();
}
