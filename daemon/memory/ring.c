#include "daemon/memory/internal.h"

// Pinning and page faults hold up the chunk that grows the ring, so it grows in modest steps.
#define SEGMENT_MIN_SIZE (512 * KIB)
#define SEGMENT_MAX_SIZE (16 * MIB)
enum { SEGMENT_MAX_SLOTS = 64 };

// 64K, 96K, 128K, 192K and so on: few enough sizes to be reused, and at most a third wasted.
size_t slot_size_for(size_t size) {
  size_t power = SLOT_MIN_SIZE;
  while (power * 2 <= size) power *= 2;
  return smaller(round_up(larger(size, power), power / 2), SLOT_MAX_SIZE);
}

size_t ring_growth(const struct ring *ring, size_t slot_size) {
  size_t size = clamp(ring->size / 4, SEGMENT_MIN_SIZE, SEGMENT_MAX_SIZE);
  size = smaller(size, shared_most_size());
  return clamp(size / slot_size, 1, SEGMENT_MAX_SLOTS) * slot_size;
}

static struct segment *segment_create(size_t size, size_t slot_size, struct engine *pin_for,
                                      struct failure *failure) {
  size_t count = size / slot_size;
  struct segment *segment = allocate(sizeof *segment + count * sizeof segment->slots[0], failure);
  if (!segment || !shared_create(&segment->shared, "cleave-ring", size, CLIENT_READS, failure)) {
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

void segments_destroy(void *list) {
  for (struct segment *segment = list, *next; segment; segment = next) {
    next = segment->next;
    if (segment->pinned_by) engine_unpin(segment->pinned_by, segment->shared.memory);
    shared_destroy(&segment->shared);
    ledger_forget_idle(segment->charge.account->ledger, segment->shared.size);
    free(segment);
  }
}

struct slot *ring_grow(struct ring *ring, size_t size, size_t slot_size, struct engine *pin_for,
                       struct failure *failure) {
  struct workers *workers = ring->account->ledger->workers;
  struct charge charge = {.account = ring->account};
  charge_set_locked(&charge, size);
  workers_unlock(workers);
  struct segment *segment = segment_create(size, slot_size, pin_for, failure);
  workers_lock(workers);
  if (!segment) {
    charge_set_locked(&charge, 0);
    return NULL;
  }
  struct segment **at = &ring->segments;
  while (*at) at = &(*at)->next;
  *at = segment;
  segment->id = ++ring->last_id;
  segment->charge = charge;
  segment->taken = 1;
  ring->size += size;
  return &segment->slots[0];
}

struct slot *ring_take(struct ring *ring, struct holder *holder, size_t least, size_t most,
                       enum priority priority, bool for_gpu) {
  for (struct segment *segment = ring->segments; segment; segment = segment->next) {
    if (segment->slot_size < least || segment->slot_size > most) continue;
    if (segment->taken == UINT64_MAX || (for_gpu && !segment->for_gpu)) continue;
    size_t index = __builtin_ctzll(~segment->taken);
    if (index >= segment->slot_count) continue;
    if (!segment->taken) {
      size_t size = segment->shared.size;
      // A job that could do with the least slot must not wait for the room of a large segment.
      if (!holder_has_room(holder, size, size > SLOT_MIN_SIZE ? PRIORITY_SPARE : priority, false)) {
        continue;
      }
      charge_take_idle(&segment->charge, size);
    }
    segment->taken |= (uint64_t)1 << index;
    return &segment->slots[index];
  }
  return NULL;
}

void ring_give(struct slot *slot) {
  struct segment *segment = slot->segment;
  slot->share = NULL;
  slot->is_lent = false;
  segment->taken &= ~((uint64_t)1 << (slot - segment->slots));
  if (segment->taken) return;
  segment->idle_since = segment->charge.account->ledger->tick;
  charge_make_idle(&segment->charge);
}

uint64_t slot_id(const struct slot *slot) {
  return slot->segment->id * SEGMENT_MAX_SLOTS + (slot - slot->segment->slots);
}

static struct slot *ring_find_lent(struct ring *ring, uint64_t id) {
  struct segment *segment = ring->segments;
  while (segment && segment->id != id / SEGMENT_MAX_SLOTS) segment = segment->next;
  size_t index = id % SEGMENT_MAX_SLOTS;
  if (!segment || index >= segment->slot_count || !segment->slots[index].is_lent) return NULL;
  return &segment->slots[index];
}

bool ring_release(struct ring *ring, const uint64_t *ids, size_t count) {
  struct workers *workers = ring->account->ledger->workers;
  size_t released = 0;
  workers_lock(workers);
  for (struct slot *slot; released < count && (slot = ring_find_lent(ring, ids[released]));
       released++) {
    if (slot->share) {
      share_release(slot->share, slot);
    } else {
      ring_give(slot);
    }
  }
  workers_unlock(workers);
  return released == count;
}

struct segment *ring_trim(struct ring *ring, uint64_t ticks) {
  struct ledger *ledger = ring->account->ledger;
  struct segment *list = NULL;
  workers_lock(ledger->workers);
  for (struct segment **at = &ring->segments; *at;) {
    struct segment *segment = *at;
    if (segment->taken || ledger->tick - segment->idle_since < ticks) {
      at = &segment->next;
      continue;
    }
    *at = segment->next;
    ring->size -= segment->shared.size;
    segment->next = list;
    list = segment;
  }
  workers_unlock(ledger->workers);
  return list;
}

struct segment *ring_close(struct ring *ring) {
  struct workers *workers = ring->account->ledger->workers;
  workers_lock(workers);
  for (struct segment *segment = ring->segments; segment; segment = segment->next) {
    charge_make_idle(&segment->charge);
  }
  workers_unlock(workers);
  return ring->segments;
}
