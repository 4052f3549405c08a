// A task's batches: taken as slots, kept until those of earlier chunks have gone, and delivered.
#include "daemon/pass/internal.h"

// A batch this large is worth a wake-up of its own.
#define URGENT_SIZE MIB

void task_keep_filled(struct queued_task *queued) {
  if (queued->filling) STAILQ_INSERT_TAIL(&queued->slots, queued->filling, link);
  queued->filling = NULL;
}

struct slot *task_take_slot(struct task *task, size_t size, bool is_tiny) {
  struct queued_task *queued = queued_of(task);
  struct pass *pass = queued->pass;
  struct pass_context *context = pass->context;
  enum slot_kind kind = pass->is_small ? SLOT_INLINE : SLOT_IN_RING;
  workers_lock(pass_workers(pass));
  task_keep_filled(queued);
  pass_retire(pass);
  pass_review(pass);  // the lock may be dropped
  bool is_oldest = TAILQ_FIRST(&pass->tasks) == queued;
  struct slot *slot = share_take_locked(context->share, size, is_tiny ? SLOT_TINY : kind, is_oldest,
                                        &task->failure);
  if (slot) {
    slot->batch = (struct batch){.record_start = NO_POSITION};
    pass_ready_first(pass, TASK_AWAITS_SLOT);
  } else {
    // Only the client can make room, so it must hear of the batches that it has been left.
    queued->blocked_in = TASK_AWAITS_SLOT;
    if (context->share->slots_out > 0)
      completion_post_locked(pass_workers(pass), context->completion, 0, URGENT);
  }
  queued->filling = slot;
  pass_review(pass);
  workers_unlock(pass_workers(pass));
  return slot;
}

// A task that waits for a slot is made ready when it has become the oldest.
bool task_charge(struct task *task, struct charge *charge, uint64_t amount) {
  struct queued_task *queued = queued_of(task);
  struct pass *pass = queued->pass;
  if (!charge->account) *charge = holder_charge(pass->context->holder);
  workers_lock(pass_workers(pass));
  bool is_oldest = TAILQ_FIRST(&pass->tasks) == queued;
  bool fits = charge_try_locked(charge, amount, is_oldest ? PRIORITY_SLOT : PRIORITY_SPARE);
  if (!fits) queued->blocked_in = is_oldest ? TASK_AWAITS_MEMORY : TASK_AWAITS_SLOT;
  workers_unlock(pass_workers(pass));
  return fits;
}

void task_deliver(struct queued_task *queued) {
  struct pass *pass = queued->pass;
  struct pass_context *context = pass->context;
  for (struct slot *slot; (slot = STAILQ_FIRST(&queued->slots));) {
    STAILQ_REMOVE_HEAD(&queued->slots, link);
    size_t size = pass->setup.joiner->join(pass->setup.joiner, &slot->batch);
    if (size == 0) {
      share_give_locked(context->share, slot);
      continue;
    }
    share_deliver_locked(context->share, slot);
    unsigned urgency = pass->setup.head->seekable ? 1 + size * URGENT / URGENT_SIZE : URGENT;
    completion_post_locked(pass_workers(pass), context->completion, context->batch_event, urgency);
  }
}

void task_discard_slots(struct queued_task *queued) {
  for (struct slot *slot; (slot = STAILQ_FIRST(&queued->slots));) {
    STAILQ_REMOVE_HEAD(&queued->slots, link);
    share_give_locked(queued->pass->context->share, slot);
  }
}
