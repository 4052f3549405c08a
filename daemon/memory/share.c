#include "daemon/memory/internal.h"

enum {
  // A client can keep fewer batches than this and still be sure of the next.
  SURE_SLOTS = 5,
  // A slot is reused for a wish of down to this fraction of its size.
  MOST_OVERSIZE = 4,
  // A user's jobs that have not been read yet have this fraction of the memory in spare slots.
  UNREAD_FRACTION = 32,
};

// A job counts as read once its client has released this much.
#define READ_SIZE (2 * MIB)

static struct workers *workers_of(const struct share *share) {
  return share->holder->account->ledger->workers;
}

void share_init(struct share *share) {
  share->inline_charge = (struct charge){.account = share->holder->account};
  STAILQ_INIT(&share->outbox);
}

// `size` wraps for less.
static void share_count(struct share *share, uint64_t size) {
  share->size += size;
  share->holder->memory += size;
  if (!share->is_read) share->holder->account->unread += size;
}

static bool share_may_have(const struct share *share, size_t count, size_t size) {
  const struct account *account = share->holder->account;
  return share->size + count * size <= share->most_size &&
         share->slots + count <= share->most_slots &&
         (share->is_read || account->unread + size <= account->ledger->limit / UNREAD_FRACTION);
}

bool share_has_room_locked(const struct share *share, size_t count) {
  return share->slots_out == 0 || share_may_have(share, count, share->slot_size);
}

static struct slot *share_take_spare(struct share *share, size_t size, struct failure *failure) {
  struct ring *ring = share->ring;
  struct slot *slot =
      ring_take(ring, share->holder, size, size * MOST_OVERSIZE, PRIORITY_SPARE, share->pin_for);
  size_t growth = ring_growth(ring, size);
  if (slot || !holder_has_room(share->holder, growth, PRIORITY_SPARE, true)) return slot;
  return ring_grow(ring, growth, size, share->pin_for, failure);
}

static struct slot *share_take_least(struct share *share, struct failure *failure) {
  struct ring *ring = share->ring;
  struct slot *slot =
      ring_take(ring, share->holder, 0, share->is_read ? SLOT_MAX_SIZE : SLOT_MIN_SIZE,
                PRIORITY_SLOT, share->pin_for);
  if (slot || !holder_has_room(share->holder, SLOT_MIN_SIZE, PRIORITY_SLOT, true)) return slot;
  return ring_grow(ring, SLOT_MIN_SIZE, SLOT_MIN_SIZE, share->pin_for, failure);
}

static struct slot *share_take_inline(struct share *share, size_t size, struct failure *failure) {
  struct slot *slot = malloc(sizeof *slot + size);
  if (!slot) {
    fail_memory(failure);
    return NULL;
  }
  *slot = (struct slot){.memory = (uint8_t *)(slot + 1), .size = size};
  charge_set_locked(&share->inline_charge, share->inline_charge.amount + size);
  return slot;
}

static struct slot *share_find_slot(struct share *share, size_t size, enum slot_kind kind,
                                    bool is_sure, struct failure *failure) {
  if (kind == SLOT_TINY) return share_take_inline(share, size, failure);
  size = slot_size_for(smaller(size, share->most_size / SURE_SLOTS));
  bool has_room = share_may_have(share, 1, size);
  if (!has_room && !is_sure) return NULL;
  if (kind == SLOT_INLINE) {
    bool fits = holder_has_room(share->holder, size, PRIORITY_SLOT, true);
    return fits ? share_take_inline(share, size, failure) : NULL;
  }
  struct slot *slot = has_room || share->is_read ? share_take_spare(share, size, failure) : NULL;
  return slot || !is_sure || failure->kind ? slot : share_take_least(share, failure);
}

struct slot *share_take_locked(struct share *share, size_t size, enum slot_kind kind,
                               bool is_for_oldest, struct failure *failure) {
  bool is_sure = is_for_oldest && share->slots_out < SURE_SLOTS;
  struct slot *slot = share_find_slot(share, size, kind, is_sure, failure);
  if (!slot) return NULL;
  slot->share = share;
  share->slots++;
  share->slot_size = slot->size;
  share_count(share, slot->size);
  return slot;
}

void share_give_locked(struct share *share, struct slot *slot) {
  share->slots--;
  share_count(share, -slot->size);
  if (slot->segment) {
    ring_give(slot);
  } else {
    charge_set_locked(&share->inline_charge, share->inline_charge.amount - slot->size);
    free(slot);
  }
}

void share_deliver_locked(struct share *share, struct slot *slot) {
  share->slots_out++;
  STAILQ_INSERT_TAIL(&share->outbox, slot, link);
}

static void share_mark_read(struct share *share) {
  if (!share->is_read) share->holder->account->unread -= share->size;
  share->is_read = true;
}

void share_release(struct share *share, struct slot *slot) {
  if (slot->segment) share->released += slot->size;
  if (share->released >= READ_SIZE) share_mark_read(share);
  share->slots_out--;
  share_give_locked(share, slot);
  holder_move_locked(share->holder);
  holder_wake_locked(share->holder);
}

void share_collect(struct share *share, struct slot_list *slots) {
  workers_lock(workers_of(share));
  STAILQ_CONCAT(slots, &share->outbox);
  workers_unlock(workers_of(share));
}

void share_note_sent(struct share *share, struct slot_list *slots) {
  for (struct slot *slot; (slot = STAILQ_FIRST(slots));) {
    STAILQ_REMOVE_HEAD(slots, link);
    slot->is_lent = true;
    if (slot->segment) continue;
    workers_lock(workers_of(share));
    share_release(share, slot);
    workers_unlock(workers_of(share));
  }
}

void share_close(struct share *share) {
  if (share->slots == 0) return;
  workers_lock(workers_of(share));
  share_mark_read(share);
  for (struct segment *segment = share->ring->segments; segment; segment = segment->next) {
    for (uint64_t taken = segment->taken; taken; taken &= taken - 1) {
      struct slot *slot = &segment->slots[__builtin_ctzll(taken)];
      if (slot->share == share) slot->share = NULL;
    }
  }
  workers_unlock(workers_of(share));
}
