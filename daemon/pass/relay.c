#include <sched.h>
#include <string.h>

#include "daemon/pass/internal.h"

#define PATIENCE_PER_KIB (MICROSECOND / 2)
#define MOST_PATIENCE (2 * MILLISECOND)

// A task that gives up its lane has to upload its chunk again.
enum { GPU_PATIENCE_FACTOR = 4 };

_Static_assert(sizeof(struct cursor) <= RELAY_VALUE_SIZE, "a cursor is a relay's value");

// The chunk behind one that was cut short does not adjoin it, and those behind a range's last edge
// are dropped.
static bool task_passes_on(const struct queued_task *queued, enum relay relay) {
  return queued->legs[relay].has_out && !queued->cut_by.kind && !queued->is_final;
}

static void leg_receive(struct queued_task *queued, enum relay relay,
                        const union relay_value *value) {
  queued->legs[relay].in = *value;
  atomic_store_explicit(&queued->legs[relay].has_in, true, memory_order_release);
  if (queued->state == TASK_AWAITS_RELAY && queued->awaited == relay)
    task_set_state(queued, TASK_READY);
}

// Takes the value from this task on, as far as the tasks are ready for it.
static void relay_flow(struct queued_task *queued, enum relay relay) {
  for (;;) {
    struct leg *leg = &queued->legs[relay];
    if (!leg->has_out && leg->has_in && leg->transfer)
      leg->has_out = leg->transfer(&queued->task, &leg->in, &leg->out);
    struct queued_task *next = TAILQ_NEXT(queued, link);
    if (!task_passes_on(queued, relay) || !next || next->legs[relay].has_in) return;
    leg_receive(next, relay, &leg->out);
    queued = next;
  }
}

void relay_link(struct queued_task *queued) {
  const struct queued_task *previous = TAILQ_PREV(queued, task_list, link);
  for (enum relay relay = 0; relay < RELAYS; relay++) {
    if (!previous) {
      leg_receive(queued, relay, &queued->pass->carried[relay]);
    } else if (task_passes_on(previous, relay)) {
      leg_receive(queued, relay, &previous->legs[relay].out);
    }
  }
}

void relay_pass_locked(struct queued_task *queued, enum relay relay, const void *value,
                       size_t size) {
  struct leg *leg = &queued->legs[relay];
  if (leg->has_out) return;
  if (size > 0) memcpy(&leg->out, value, size);
  leg->has_out = true;
  relay_flow(queued, relay);
}

void relay_pass(struct task *task, enum relay relay, const void *value, size_t size) {
  struct pass *pass = queued_of(task)->pass;
  workers_lock(pass_workers(pass));
  relay_pass_locked(queued_of(task), relay, value, size);
  pass_review(pass);
  workers_unlock(pass_workers(pass));
}

void relay_offer(struct task *task, enum relay relay, relay_transfer *transfer) {
  struct queued_task *queued = queued_of(task);
  workers_lock(pass_workers(queued->pass));
  queued->legs[relay].transfer = transfer;
  relay_flow(queued, relay);
  pass_review(queued->pass);
  workers_unlock(pass_workers(queued->pass));
}

const void *relay_poll(struct task *task, enum relay relay) {
  struct queued_task *queued = queued_of(task);
  struct leg *leg = &queued->legs[relay];
  if (atomic_load_explicit(&leg->has_in, memory_order_acquire)) return &leg->in;
  queued->blocked_in = TASK_AWAITS_RELAY;
  queued->awaited = relay;
  return NULL;
}

const void *relay_await(struct task *task, enum relay relay) {
  const struct queued_task *queued = queued_of(task);
  const atomic_bool *has_in = &queued->legs[relay].has_in;
  uint64_t patience = smaller(task->chunk.size / KIB * PATIENCE_PER_KIB, MOST_PATIENCE);
  if (queued->gpu_lane.lane) patience *= GPU_PATIENCE_FACTOR;
  uint64_t until = *has_in ? 0 : clock_now() + patience;
  while (!*has_in && clock_now() < until && !gpu_is_contended(queued->pass->setup.gpu))
    sched_yield();
  return relay_poll(task, relay);
}
