#include "daemon/jobs/share.h"

#include "daemon/jobs/state.h"

enum {
  // A client can keep fewer batches than this and still be sure of the next.
  SURE_SLOTS = 5,
  // Enough to ride out the milliseconds for which a busy host does not run the client.
  SLOTS_PER_WORKER = 64,
  // A slot is reused for a wish of down to this fraction of its size.
  MOST_OVERSIZE = 4,
};

// A batch this large is worth a wake-up of its own.
#define URGENT_SIZE MIB

bool share_has_room(const struct job *job, size_t slot_count, size_t slot_size) {
  const struct settings *settings = job->scheduler->settings;
  return job->share.size + slot_count * slot_size <= settings->ring_size &&
         job->share.slots + slot_count <= SLOTS_PER_WORKER * settings->workers;
}

void share_add(struct job *job, struct slot *slot) {
  slot->job = job;
  job->share.size += slot->size;
  job->share.slots++;
}

static void share_free(struct job *job, struct slot *slot) {
  job->share.size -= slot->size;
  job->share.slots--;
  slot_free(slot, job->scheduler->tick);
}

// Drops the lock meanwhile.
static struct slot *share_grow(struct stint *stint, size_t size, size_t slot_size) {
  struct job *job = stint->job;
  struct ring *ring = &job->work.tenant->ring;
  job->scheduler->budget.used += size;
  scheduler_unlock(job->scheduler);
  struct segment *segment =
      segment_create(size, slot_size, gpu_engine(job->gpu), &stint->task->failure);
  scheduler_lock(job->scheduler);
  if (!segment) {
    job->scheduler->budget.used -= size;
    return NULL;
  }
  segment->idle_since = job->scheduler->tick;
  ring_add(ring, segment);
  return ring_take(ring, slot_size, slot_size, job->gpu);
}

static struct slot *share_take_from_ring(struct stint *stint, size_t size, bool is_sure) {
  struct job *job = stint->job;
  struct ring *ring = &job->work.tenant->ring;
  struct slot *slot = ring_take(ring, size, size * MOST_OVERSIZE, job->gpu);
  if (slot) return slot;
  size_t growth = ring_growth(ring, size);
  if (budget_allows(&job->scheduler->budget, job->share.size, growth)) {
    return share_grow(stint, growth, size);
  }
  if (!is_sure) return NULL;
  slot = ring_take(ring, 0, SLOT_MAX_SIZE, job->gpu);
  return slot ? slot : share_grow(stint, SLOT_MIN_SIZE, SLOT_MIN_SIZE);
}

static struct slot *share_find_slot(struct stint *stint, size_t size, bool goes_inline) {
  struct job *job = stint->job;
  bool is_sure = TAILQ_FIRST(&job->sweep.tasks) == stint->task && job->share.slots_out < SURE_SLOTS;
  size = slot_size_for(smaller(size, job->scheduler->settings->ring_size / SURE_SLOTS));
  if (job->sweep.halted || !(is_sure || share_has_room(job, 1, size))) return NULL;
  if (!goes_inline) return share_take_from_ring(stint, size, is_sure);
  struct slot *slot = slot_create_inline(size);
  if (!slot) fail_memory(&stint->task->failure);
  return slot;
}

struct slot *share_take(struct stint *stint, size_t size, bool goes_inline) {
  struct job *job = stint->job;
  struct sweep *sweep = &job->sweep;
  scheduler_lock(job->scheduler);
  if (stint->filled) {
    share_keep_filled(stint);
    sweep_retire(job);
  }
  struct slot *slot = share_find_slot(stint, size, goes_inline);
  if (slot) {
    share_add(job, slot);
    sweep->slot_size = slot->size;
    if (stint->task->wants_slot) sweep->without_slot--;
    stint->task->wants_slot = false;
    if (sweep->cramped > 0) sweep_note_opening(job);
  } else if (job->share.slots_out > 0) {
    job_post(job, 0, URGENT);  // only the client can make room
  }
  stint->openings = sweep->openings;
  job_review(job);
  scheduler_unlock(job->scheduler);
  return slot;
}

void share_keep_filled(struct stint *stint) {
  struct slot *slot = stint->filled;
  if (!slot) return;
  stint->filled = NULL;
  if (!slot->job) share_add(stint->job, slot);
  STAILQ_INSERT_TAIL(&stint->task->yield.slots, slot, link);
}

// It rises at once and falls slowly, since too small a slot costs a second emit.
static void expectation_update(_Atomic uint64_t *expected, uint64_t seen, bool is_first) {
  uint64_t next = is_first ? seen : larger(seen, *expected - *expected / 16);
  atomic_store_explicit(expected, next, memory_order_relaxed);
}

void share_learn(struct sweep *sweep, const struct task *task) {
  const struct tally *tally = &task->yield.tally;
  bool is_first = task->number == 0;
  expectation_update(&sweep->expected_bytes, tally->bytes, is_first);
  expectation_update(&sweep->expected_marks, tally->marks, is_first);
}

void share_deliver(struct job *job, struct slot_list *slots,
                   void (*join)(struct batch *batch, struct batcher *batcher)) {
  for (struct slot *slot; (slot = STAILQ_FIRST(slots));) {
    STAILQ_REMOVE_HEAD(slots, link);
    struct batch *batch = &slot->batch;
    join(batch, &job->batcher);
    if (batch_is_empty(batch)) {
      share_free(job, slot);
      sweep_note_opening(job);
      continue;
    }
    job->share.slots_out++;
    STAILQ_INSERT_TAIL(&job->outbox, slot, link);
    size_t size = batch->data_size + batch->value_count * job->batcher.width;
    job_post(job, 0, job->head->seekable ? 1 + size * URGENT / URGENT_SIZE : URGENT);
  }
}

void share_discard(struct job *job, struct slot_list *slots) {
  for (struct slot *slot; (slot = STAILQ_FIRST(slots));) {
    STAILQ_REMOVE_HEAD(slots, link);
    share_free(job, slot);
  }
}

void share_release(struct scheduler *scheduler, struct slot *slot) {
  struct job *job = slot->job;
  if (!job) {
    slot_free(slot, scheduler->tick);
    return;
  }
  job->share.slots_out--;
  share_free(job, slot);
  sweep_note_opening(job);
  job_review(job);
}
