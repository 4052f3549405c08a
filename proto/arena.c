// A bump allocator for protobuf-c, over a list of blocks.
#include "proto/arena.h"

#include <stdlib.h>
#include <string.h>

enum {
  BLOCK_SIZE = 16 << 10,
  SPARE_ALLOWANCE = 1 << 20,
  ALIGNMENT = _Alignof(max_align_t),
};

struct arena_block {
  struct arena_block *older;
  size_t size, used;
  _Alignas(max_align_t) uint8_t bytes[];
};

static struct arena_block *arena_add_block(struct arena *arena, size_t need) {
  size_t size = need > BLOCK_SIZE ? need : BLOCK_SIZE;
  struct arena_block *block = malloc(sizeof *block + size);
  if (!block) return NULL;
  *block = (struct arena_block){.older = arena->newest, .size = size};
  arena->newest = block;
  return block;
}

static void *arena_allocate(void *context, size_t size) {
  struct arena *arena = context;
  size_t need = (size / ALIGNMENT + 1) * ALIGNMENT;  // always leaves a NUL behind
  if (size > arena->allowance || need > arena->allowance) return NULL;
  arena->allowance -= need;

  struct arena_block *block = arena->newest;
  if (!block || block->size - block->used < need) block = arena_add_block(arena, need);
  if (!block) return NULL;
  block->used += need;
  return memset(block->bytes + block->used - need, 0, need);
}

static void arena_keep(void *context, void *memory) {
  (void)context;
  (void)memory;
}

void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *descriptor,
                   const uint8_t *bytes, size_t size) {
  arena_reset(arena);
  arena->allowance = size + SPARE_ALLOWANCE;
  ProtobufCAllocator allocator = {arena_allocate, arena_keep, arena};
  return protobuf_c_message_unpack(descriptor, &allocator, size, bytes);
}

static void arena_drop_block(struct arena *arena) {
  struct arena_block *block = arena->newest;
  arena->newest = block->older;
  free(block);
}

void arena_reset(struct arena *arena) {
  while (arena->newest && (arena->newest->older || arena->newest->size > BLOCK_SIZE)) {
    arena_drop_block(arena);
  }
  if (arena->newest) arena->newest->used = 0;
}

void arena_destroy(struct arena *arena) {
  while (arena->newest) arena_drop_block(arena);
}
