// A pass's turns on the workers, the states of its tasks, and their retirement.
#include <sched.h>

#include "daemon/pass/internal.h"

// How many tasks may be uploading while more chunks are read. By then the first has arrived.
enum { UPLOADS_AHEAD = 3 };

static bool pass_must_halt(const struct pass *pass) {
  return pass->is_halted || pass->context->holder->is_stopped;
}

void pass_review(struct pass *pass) {
  if (!pass->is_running) return;
  const size_t *counts = pass->counts;
  bool can_run = pass_must_halt(pass)
                     ? counts[TASK_RUNNING] == 0 && !pass->is_claiming
                     : counts[TASK_READY] + counts[TASK_UPLOADING] > 0 || pass_can_claim(pass);
  turn_want(&pass->work.turn, can_run);
}

void task_set_state(struct queued_task *queued, enum task_state state) {
  queued->pass->counts[queued->state]--;
  queued->pass->counts[state]++;
  queued->state = state;
}

static struct queued_task *pass_first_in(const struct pass *pass, enum task_state state) {
  struct queued_task *queued = pass->counts[state] > 0 ? TAILQ_FIRST(&pass->tasks) : NULL;
  while (queued && queued->state != state) queued = TAILQ_NEXT(queued, link);
  return queued;
}

void pass_ready_first(struct pass *pass, enum task_state state) {
  struct queued_task *queued = pass_first_in(pass, state);
  if (queued) task_set_state(queued, TASK_READY);
}

bool pass_wake_locked(struct pass *pass) {
  if (!pass->is_running) return false;
  pass->wakes++;
  pass->is_blocked = false;
  pass_ready_first(pass, TASK_AWAITS_SLOT);
  while (pass->counts[TASK_AWAITS_MEMORY] > 0) pass_ready_first(pass, TASK_AWAITS_MEMORY);
  pass_review(pass);
  return true;
}

static void task_recycle(struct queued_task *queued) {
  struct pass *pass = queued->pass;
  pass->counts[queued->state]--;
  pass->task_count--;
  TAILQ_REMOVE(&pass->tasks, queued, link);
  TAILQ_INSERT_HEAD(&pass->spare_tasks, queued, link);
}

static void pass_note_failure(struct pass *pass, const struct task *task) {
  struct pass_result *result = &pass->result;
  if (!task->tally.failed) result->failure = task->failure;
  if (!task->tally.failed && !task->blames_record) return;
  result->blamed = tally_blamed(&result->total, pass->setup.main);
  if (result->blamed == NO_POSITION) result->blamed = result->total.carry.position;
  if (result->blamed == pass->landmark.position) result->blamed_line = pass->landmark.lines + 1;
}

static void task_retire(struct queued_task *queued) {
  struct pass *pass = queued->pass;
  const struct task *task = &queued->task;
  struct chunk_operator *op = pass->setup.op;
  tally_add(&pass->result.total, &task->tally);
  if (op->type->retire) op->type->retire(op, task);
  if (queued->landmark.position != NO_POSITION) {
    pass->landmark = queued->landmark;
    pass->landmark.lines += pass->carried[RELAY_LINES].lines;
  }
  for (enum relay relay = 0; relay < RELAYS; relay++) {
    if (queued->legs[relay].has_out) pass->carried[relay] = queued->legs[relay].out;
  }
  if (task_has_failed(task)) pass_note_failure(pass, task);
  pass->is_halted = task_has_failed(task) || queued->is_final || task->is_end;
  pass->retired_up_to = task->end;
  holder_move_locked(pass->context->holder);
  task_recycle(queued);
}

void pass_retire(struct pass *pass) {
  for (struct queued_task *queued; !pass_must_halt(pass) && (queued = TAILQ_FIRST(&pass->tasks));) {
    task_deliver(queued);
    if (queued->state != TASK_DONE) return;
    task_retire(queued);
    pass->wakes++;
    pass_ready_first(pass, TASK_AWAITS_SLOT);  // the oldest task has the best claim to one
  }
}

// A task that has no summary knows the next one's carry only now.
static void task_finish(struct queued_task *queued) {
  struct pass *pass = queued->pass;
  task_hand_on_pages(queued);
  pass->lacks_spare = false;
  if (task_has_failed(&queued->task)) {
    pass->is_exhausted = true;
  } else if (!pass->setup.op->type->is_stateless && !queued->task.is_end) {
    struct cursor cursor = {queued->task.span.from, .phase = RANGE_INSIDE};
    relay_pass_locked(queued, RELAY_CARRY, &cursor, sizeof cursor);
  }
}

static void pass_run_task(struct pass *pass, struct queued_task *queued, size_t worker) {
  uint64_t wakes = pass->wakes;
  task_set_state(queued, TASK_RUNNING);
  pass_review(pass);
  workers_unlock(pass_workers(pass));

  enum task_state state = task_advance(queued, worker);
  // With every core at work, the loop thread and the clients would wait out a whole time slice.
  if (queued->task.chunk.size >= 64 * KIB) sched_yield();

  workers_lock(pass_workers(pass));
  task_keep_filled(queued);
  // What it waits for may have come since it looked.
  if (state == TASK_AWAITS_RELAY && queued->legs[queued->awaited].has_in) state = TASK_READY;
  if (state >= TASK_AWAITS_SLOT && wakes != pass->wakes) state = TASK_READY;
  task_set_state(queued, state);
  if (state == TASK_DONE) task_finish(queued);
  pass_retire(pass);
}

static void pass_drop_tasks(struct pass *pass) {
  if (pass->task_count == 0) return;
  pass->is_claiming = true;
  pass_review(pass);
  workers_unlock(pass_workers(pass));
  struct queued_task *queued;
  TAILQ_FOREACH(queued, &pass->tasks, link) task_release(queued);
  workers_lock(pass_workers(pass));
  pass->is_claiming = false;
  while ((queued = TAILQ_FIRST(&pass->tasks))) {
    task_give_up_pages(queued);
    task_discard_slots(queued);
    task_recycle(queued);
  }
}

static void pass_end(struct pass *pass) {
  for (struct queued_task *queued = TAILQ_FIRST(&pass->spare_tasks), *next; queued; queued = next) {
    next = TAILQ_NEXT(queued, link);
    free(queued);
  }
  charge_set_locked(&pass->task_charge, 0);
  pass_give_up_kept_pages(pass);
  pass->result.lines = pass->carried[RELAY_LINES].lines;
  pass->result.carry = pass->carried[RELAY_CARRY].cursor.carry;
  pass->result.read_up_to = pass->claimed;
  struct holder *holder = pass->context->holder;
  turn_want(&pass->work.turn, false);
  pass->is_running = false;  // the job may see this at once, and change the context
  holder_wake_locked(holder);
}

// After the task in which a range ends, the task for the end is still to come.
static void pass_halt(struct pass *pass) {
  pass_drop_tasks(pass);
  const struct pass_result *result = &pass->result;
  if (pass->has_ended || result->failure.kind || result->total.failed ||
      pass->context->holder->is_stopped) {
    pass_end(pass);
    return;
  }
  pass->is_halted = pass->is_blocked = false;
  pass->is_exhausted = true;
}

static struct queued_task *pass_next_task(struct pass *pass) {
  size_t uploading = pass->counts[TASK_UPLOADING];
  if (pass->counts[TASK_READY] > 0) return pass_first_in(pass, TASK_READY);
  bool reads_on =
      uploading <= UPLOADS_AHEAD && pass_can_claim(pass) && !gpu_is_contended(pass->setup.gpu);
  return uploading > 0 && !reads_on ? pass_first_in(pass, TASK_UPLOADING) : pass_claim(pass);
}

// A decoder would wait for the next worker to wake, and then find that core's cache cold. So while
// one is free, it gets the task and this one decodes on. More than a chunk ahead would only hold
// memory.
static bool pass_decodes_on(const struct pass *pass) {
  return pass->setup.has_decoder && pass->counts[TASK_READY] == 0 && pass->task_count <= 2 &&
         !pass_must_halt(pass) && pass_can_claim(pass) && work_has_help_locked(&pass->work);
}

static void pass_take_turn(struct work *work, size_t worker) {
  struct pass *pass = CONTAINER_OF(work, struct pass, work);
  if (pass_must_halt(pass)) {
    pass_halt(pass);
  } else {
    struct queued_task *queued = pass_next_task(pass);
    for (; queued && pass_decodes_on(pass); queued = pass_claim(pass))
      task_set_state(queued, TASK_READY);
    // A task that failed during the claim has retired, and has left this one no values to go on.
    if (queued && !pass_must_halt(pass)) pass_run_task(pass, queued, worker);
  }
  pass_review(pass);
}

static struct cursor first_cursor(const struct pass_setup *setup) {
  uint64_t begin = setup->head->begin;
  struct cursor cursor = {.carry = setup->carry, .phase = RANGE_BEFORE};
  // The range that holds the beginning also owns any error in front of the first record.
  if (setup->range_begin <= begin) cursor.phase = RANGE_INSIDE;
  if (setup->range_end <= larger(begin, setup->range_begin)) cursor.phase = RANGE_EMPTY;
  return cursor;
}

// Lines are counted from the beginning, so such a pass reads past what it could seek past.
static uint64_t pass_seek(const struct pass_setup *setup) {
  const struct head *head = setup->head;
  if (!head->seekable) return head->begin;
  uint64_t first = setup->counts_lines ? 0 : setup->carry.position - setup->shift;
  first = clamp(first, head->begin, head->size);
  source_seek(setup->source, first);
  return first;
}

void pass_start(struct pass *pass, const struct pass_setup *setup) {
  struct pass_context *context = pass->context;
  struct pass fresh = {
      .context = context,
      .setup = *setup,
      .task_charge = holder_charge(context->holder),
      .carried =
          {[RELAY_CARRY].cursor = first_cursor(setup), [RELAY_LINES].lines = setup->head->lines},
      .landmark.position = NO_POSITION,
      .result = {.total.last_start = setup->record_start, .blamed = NO_POSITION},
  };
  fresh.setup.counts_lines |= setup->op->counts_lines;
  fresh.claimed = fresh.retired_up_to = pass_seek(&fresh.setup) + setup->shift;
  fresh.has_entered_range = fresh.carried[RELAY_CARRY].cursor.phase == RANGE_INSIDE;
  fresh.is_exhausted = range_is_over(&fresh.carried[RELAY_CARRY].cursor);
  pass_choose_sizes(&fresh);

  workers_lock(pass_workers(&fresh));
  *pass = fresh;
  work_init(&pass->work, context->group, pass_take_turn);
  TAILQ_INIT(&pass->tasks);
  TAILQ_INIT(&pass->spare_tasks);
  pass->is_running = true;
  pass_review(pass);
  workers_unlock(pass_workers(pass));
}

struct pass *pass_create(struct pass_context *context, struct failure *failure) {
  struct pass *pass = allocate(sizeof *pass, failure);
  if (pass) pass->context = context;
  return pass;
}

void pass_destroy(struct pass *pass) {
  free(pass);
}

bool pass_is_running(const struct pass *pass) {
  return pass->is_running;
}

const struct pass_result *pass_result(const struct pass *pass) {
  return &pass->result;
}
