#include "daemon/jobs/ring.h"

#include <stdlib.h>

// Pinning and page faults hold up the chunk that grows the ring, so it grows in modest steps.
#define SEGMENT_MIN_SIZE (512 * KIB)
#define SEGMENT_MAX_SIZE (16 * MIB)

// 64K, 96K, 128K, 192K and so on: few enough sizes to be reused, and at most a third wasted.
size_t slot_size_for(size_t size) {
  size_t power = SLOT_MIN_SIZE;
  while (power * 2 <= size) power *= 2;
  return smaller(round_up(larger(size, power), power / 2), SLOT_MAX_SIZE);
}

size_t ring_growth(const struct ring *ring, size_t slot_size) {
  size_t size = clamp(ring->size / 4, SEGMENT_MIN_SIZE, SEGMENT_MAX_SIZE);
  return clamp(size / slot_size, 1, SEGMENT_MAX_SLOTS) * slot_size;
}

struct segment *segment_create(size_t size, size_t slot_size, struct engine *pin_for,
                               struct failure *failure) {
  size_t count = size / slot_size;
  struct segment *segment = calloc(1, sizeof *segment + count * sizeof segment->slots[0]);
  if (!segment) {
    fail_memory(failure);
    return NULL;
  }
  if (!shared_create(&segment->shared, "cleave-ring", size, CLIENT_READS, failure)) {
    free(segment);
    return NULL;
  }
  uint8_t *memory = segment->shared.memory;
  struct failure ignored;  // an unpinned ring is only slower
  if (pin_for && engine_pin(pin_for, memory, size, &ignored)) segment->pinned_by = pin_for;
  segment->for_gpu = pin_for != NULL;
  segment->slot_size = slot_size;
  segment->slot_count = count;
  for (size_t i = 0; i < count; i++) {
    segment->slots[i] =
        (struct slot){.segment = segment, .memory = memory + i * slot_size, .size = slot_size};
  }
  return segment;
}

void segment_destroy_all(struct segment *list) {
  while (list) {
    struct segment *segment = list;
    list = segment->next;
    if (segment->pinned_by) engine_unpin(segment->pinned_by, segment->shared.memory);
    shared_destroy(&segment->shared);
    free(segment);
  }
}

void ring_add(struct ring *ring, struct segment *segment) {
  struct segment **at = &ring->segments;
  while (*at) at = &(*at)->next;
  *at = segment;
  segment->id = ++ring->last_id;
  ring->size += segment->shared.size;
}

struct slot *ring_take(struct ring *ring, size_t least, size_t most, bool for_gpu) {
  for (struct segment *segment = ring->segments; segment; segment = segment->next) {
    if (segment->slot_size < least || segment->slot_size > most) continue;
    if (segment->taken == UINT64_MAX || (for_gpu && !segment->for_gpu)) continue;
    size_t index = __builtin_ctzll(~segment->taken);
    if (index >= segment->slot_count) continue;
    segment->taken |= (uint64_t)1 << index;
    return &segment->slots[index];
  }
  return NULL;
}

struct slot *slot_create_inline(size_t size) {
  struct slot *slot = malloc(sizeof *slot + size);
  if (slot) *slot = (struct slot){.memory = (uint8_t *)(slot + 1), .size = size};
  return slot;
}

void slot_free(struct slot *slot, uint64_t tick) {
  struct segment *segment = slot->segment;
  if (!segment) {
    free(slot);
    return;
  }
  slot->job = NULL;
  slot->delivered = false;
  segment->taken &= ~((uint64_t)1 << (slot - segment->slots));
  segment->idle_since = tick;
}

uint64_t slot_id(const struct slot *slot) {
  return slot->segment->id * SEGMENT_MAX_SLOTS + (slot - slot->segment->slots);
}

struct slot *ring_find(struct ring *ring, uint64_t id) {
  struct segment *segment = ring->segments;
  while (segment && segment->id != id / SEGMENT_MAX_SLOTS) segment = segment->next;
  size_t index = id % SEGMENT_MAX_SLOTS;
  if (!segment || index >= segment->slot_count || !segment->slots[index].delivered) return NULL;
  return &segment->slots[index];
}

void ring_disown(struct ring *ring, const struct job *job) {
  for (struct segment *segment = ring->segments; segment; segment = segment->next) {
    for (uint64_t taken = segment->taken; taken; taken &= taken - 1) {
      struct slot *slot = &segment->slots[__builtin_ctzll(taken)];
      if (slot->job == job) slot->job = NULL;
    }
  }
}

struct segment *ring_trim(struct ring *ring, uint64_t tick, struct budget *budget) {
  struct segment *list = NULL;
  for (struct segment **at = &ring->segments; *at;) {
    struct segment *segment = *at;
    if (tick != UINT64_MAX && (segment->taken || segment->idle_since >= tick)) {
      at = &segment->next;
      continue;
    }
    *at = segment->next;
    ring->size -= segment->shared.size;
    budget->used -= segment->shared.size;
    segment->next = list;
    list = segment;
  }
  return list;
}
