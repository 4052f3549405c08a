// How the carry gets from chunk to chunk.
//
// Each task summarizes its chunk, and offers the summary as its transfer function. Most data
// forgets its state within a few bytes. Such a chunk ends in one carry whatever it began in, so the
// task passes that on at once, and a slow read holds up one task and not all those behind it.
#include <string.h>

#include "daemon/pass/internal.h"

static bool chunk_has_no_edge(const struct task *task, const struct cursor *cursor) {
  const struct pass_setup *setup = &queued_of(task)->pass->setup;
  return task->end <= (cursor->phase == RANGE_INSIDE ? setup->range_end : setup->range_begin);
}

static bool transfer_by_summary(const struct task *task, const void *in, void *out) {
  struct cursor cursor = *(const struct cursor *)in;
  if (!chunk_has_no_edge(task, &cursor)) return false;
  cursor.carry = summary_apply(&queued_of(task)->summary, cursor.carry);
  *(struct cursor *)out = cursor;
  return true;
}

// False if an edge of the range may still lie in front of the chunk's end.
static bool task_pass_exit(struct task *task, struct carry exit) {
  const struct pass *pass = queued_of(task)->pass;
  if (!pass->has_entered_range || task->end > pass->setup.range_end) return false;
  struct cursor cursor = {exit, .phase = RANGE_INSIDE};
  relay_pass(task, RELAY_CARRY, &cursor, sizeof cursor);
  return true;
}

// A nested program has no summaries, but what follows its last restart byte settles its carry.
// Returns whether it has passed that on.
static bool task_pass_nested(struct task *task, const struct runnable *main) {
  const struct chunk *chunk = &task->chunk;
  int restart = main->program->restart;
  const uint8_t *last = NULL;
  if (restart != NO_BYTE && !chunk->on_device) last = memrchr(chunk->data, restart, chunk->size);
  if (!last) return false;

  struct output output = scratch_output(task->scratch);
  struct tally tally = {.carry.position = chunk->position + (last + 1 - chunk->data)};
  bool is_short = task_is_short(task, task->end - tally.carry.position);
  while (tally.carry.position < task->end && !tally.failed) {
    struct span rest = {tally.carry, task->end};
    bool ran = is_short ? task_emit_nearby(task, main, rest, &output, &tally)
                        : task_count(task, main, rest, NULL, &tally);
    if (!ran) return false;
  }
  return !tally.failed && task_pass_exit(task, tally.carry);
}

// Returns whether the carry can now pass the task before it has run.
static bool task_offer_carry(struct queued_task *queued, const struct carry *exit) {
  struct task *task = &queued->task;
  const struct runnable *main = queued->pass->setup.main;
  const struct program *program = main->program;
  if (!task_load(queued)) return false;
  if (exit && task_pass_exit(task, *exit)) return true;
  if (program->nest) return task_pass_nested(task, main);
  if (!task_summarize(task, main, task->begin, task->end, &queued->summary)) return false;
  bool is_settled = !program->counts && summary_converges(&queued->summary, program->state_count);
  if (!is_settled || !task_pass_exit(task, summary_apply(&queued->summary, (struct carry){0}))) {
    relay_offer(task, RELAY_CARRY, transfer_by_summary);
  }
  return true;
}

static enum closing closing_of(const struct cursor *cursor, const struct pass_setup *setup) {
  if (cursor->phase == RANGE_ENDED) return cursor->closes ? CLOSING_EDGE_MARK : CLOSING_EDGE;
  return cursor->phase == RANGE_INSIDE && !setup->goes_on ? CLOSING_INPUT_END : CLOSING_NONE;
}

static bool task_cross_edge(struct queued_task *queued, struct cursor cursor) {
  struct pass *pass = queued->pass;
  if (!range_cross(&queued->task, &cursor)) return false;
  if (cursor.phase == RANGE_INSIDE) pass->has_entered_range = true;
  workers_lock(pass_workers(pass));
  queued->is_final = range_is_over(&cursor);
  pass->is_exhausted |= queued->is_final;
  relay_pass_locked(queued, RELAY_CARRY, &cursor, sizeof cursor);
  pass_review(pass);
  workers_unlock(pass_workers(pass));
  return true;
}

static bool task_use_cursor(struct queued_task *queued, struct cursor cursor) {
  struct task *task = &queued->task;
  const struct pass_setup *setup = &queued->pass->setup;
  if (task->is_end) {
    task->span = (struct span){cursor.carry, cursor.carry.position};
    task->closing = closing_of(&cursor, setup);
    return true;
  }
  cursor.carry.position = task->begin;
  task->span = (struct span){cursor.carry, task->end};
  if (!chunk_has_no_edge(task, &cursor) || (cursor.phase == RANGE_BEFORE && task->is_last)) {
    return task_cross_edge(queued, cursor);
  }
  if (cursor.phase == RANGE_INSIDE) return true;
  struct span before = task->span;
  struct tally tally;
  task->span.end = task->begin;
  return !setup->vets || range_vet(task, before, &tally);
}

enum progress task_find_span(struct task *task, const struct carry *exit) {
  struct queued_task *queued = queued_of(task);
  if (queued->step == STEP_SUMMARIZE) {
    queued->step = STEP_AWAIT_CARRY;
    bool lets_pass = !task->is_last && task_offer_carry(queued, exit);
    if (task_has_failed(task)) return PROGRESS_FAILED;
    // Not where the tasks behind it would wait: for its carry, or for its place in a buffer.
    bool holds_up = !lets_pass || queued->pass->setup.op->never_parks;
    if (!holds_up && task_park_for_upload(queued)) return PROGRESS_BLOCKED;
  }
  if (queued->step == STEP_AWAIT_CARRY) {
    const struct cursor *cursor = relay_await(task, RELAY_CARRY);
    if (!cursor) return PROGRESS_BLOCKED;
    queued->step = STEP_OPERATE;
    if (!task_use_cursor(queued, *cursor) || task_has_failed(task)) return PROGRESS_FAILED;
  }
  return PROGRESS_DONE;
}
