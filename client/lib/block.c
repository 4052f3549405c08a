// Blocks on the host. They are private memory, so the child of a fork has them too.
#include "client/lib/block.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
  MAX_HEAP_TOTAL = 1 << 20,  // a smaller table would waste most of a huge page
  TOTAL_PER_LANE = 8 << 20,  // each lane ends in a page that is only partly used
  MIN_LANE_BLOCK = 8 << 20,
  MAX_LANE_BLOCK = 64 << 20,  // what one array that is kept can hold on to
};

static uint8_t *align_up(void *address, size_t alignment) {
  return (uint8_t *)address + (-(uintptr_t)address & (alignment - 1));
}

static void block_free(struct block *block) {
  free(block);
}

static struct block *block_allocate(size_t size, struct cleave_error *error) {
  struct block *block = malloc(sizeof *block + BLOCK_ALIGNMENT + size);
  if (!block) {
    error_no_memory(error);
    return NULL;
  }
  *block = block_of(align_up(block + 1, BLOCK_ALIGNMENT), size, block_free);
  return block;
}

static void block_unmap(struct block *block) {
  munmap(block->owner, block->size + HUGE_PAGE_SIZE);
  free(block);
}

static struct block *block_map(size_t size, struct cleave_error *error) {
  size = roundup(size, HUGE_PAGE_SIZE);
  struct block *block = malloc(sizeof *block);
  void *pages = block ? mmap(NULL, size + HUGE_PAGE_SIZE, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                      : MAP_FAILED;
  if (pages == MAP_FAILED) {
    free(block);
    error_no_memory(error);
    return NULL;
  }
  *block = block_of(align_up(pages, HUGE_PAGE_SIZE), size, block_unmap);
  block->owner = pages;
  madvise(block->bytes, size, MADV_HUGEPAGE);  // small pages work too
  return block;
}

struct block *block_retain(struct block *block) {
  if (block) atomic_fetch_add(&block->references, 1);
  return block;
}

void block_drop(struct block *block) {
  if (block && atomic_fetch_sub(&block->references, 1) == 1) block->destroy(block);
}

struct block *block_take(struct block_pool *pool, size_t size, uint8_t **bytes,
                         struct cleave_error *error) {
  size = roundup(size, BLOCK_ALIGNMENT);
  if (pool) pool->total_size += size;
  if (!pool || pool->total_size <= MAX_HEAP_TOTAL) {
    struct block *block = block_allocate(size, error);
    if (block) *bytes = block->bytes;
    return block;
  }
  size_t lane_count = MIN(1 + pool->total_size / TOTAL_PER_LANE, BLOCK_POOL_LANES);
  struct block_lane *lane = &pool->lanes[pool->turn++ % lane_count];
  if (!lane->block || size > lane->block->size - lane->used) {
    size_t usual_size = MIN(MAX(pool->total_size / lane_count, MIN_LANE_BLOCK), MAX_LANE_BLOCK);
    block_drop(lane->block);
    *lane = (struct block_lane){.block = block_map(MAX(size, usual_size), error)};
    if (!lane->block) return NULL;
  }
  *bytes = lane->block->bytes + lane->used;
  lane->used += size;
  return block_retain(lane->block);
}

void block_pool_clear(struct block_pool *pool) {
  for (size_t i = 0; i < BLOCK_POOL_LANES; i++) block_drop(pool->lanes[i].block);
  *pool = (struct block_pool){0};
}
