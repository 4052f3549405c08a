#include "daemon/jobs/range.h"

#include "daemon/jobs/state.h"
#include "daemon/jobs/task.h"
#include "kernels/scalar.h"

// Most records are short, so the search for an edge begins with this much and doubles.
#define FIRST_SEARCH_SIZE (4 * KIB)

struct cursor range_first_cursor(const struct job *job, struct carry carry) {
  const struct order *order = &job->order;
  uint64_t begin = job->head->begin;
  struct cursor cursor = {.carry = carry, .phase = RANGE_BEFORE};
  // The range that holds the beginning also owns any error in front of the first record.
  if (order->range_begin <= begin) cursor.phase = RANGE_INSIDE;
  if (order->range_end <= larger(begin, order->range_begin)) cursor.phase = RANGE_EMPTY;
  return cursor;
}

bool range_needs_vetting(const struct job *job) {
  return (job->wanted.program->flags & RULE_FAILS) && !job->order.carry.given;
}

bool range_step_over(const struct job *job, struct cursor *cursor, const struct summary *summary,
                     struct window *window) {
  bool is_inside = cursor->phase == RANGE_INSIDE && summary->end <= job->order.range_end;
  bool is_before = cursor->phase == RANGE_BEFORE && summary->end <= job->order.range_begin;
  if (!is_inside && !is_before) return false;
  cursor->carry.position = summary->begin;
  *window = (struct window){cursor->carry, summary->end, is_before};
  if (is_before && !range_needs_vetting(job)) window->end = summary->begin;
  cursor->carry = summary_apply(summary, cursor->carry);
  return true;
}

static bool carry_advance(struct stint *stint, struct carry *carry, uint64_t end) {
  if (end <= carry->position) return true;
  struct task *task = stint->task;
  if (!lane_summarize(stint->lane, stint->job->wanted.prepared, carry->position, end,
                      &task->summary, &task->failure)) {
    return false;
  }
  *carry = summary_apply(&task->summary, *carry);
  return true;
}

enum find { FOUND_NOTHING, FOUND_START, FOUND_BAD_INPUT, FIND_FAILED };

// Moves `carry` to the first record start before `end`, or else to `end` or the input's fault.
static enum find find_start(struct stint *stint, struct carry *carry, uint64_t end,
                            struct tally *tally) {
  struct output output = scratch_output(&stint->worker->scratch);
  for (uint64_t size = FIRST_SEARCH_SIZE; carry->position < end; size = smaller(size * 2, GIB)) {
    if (!lane_emit(stint->lane, stint->job->starts.prepared, *carry,
                   smaller(end, carry->position + size), NULL, &output, tally,
                   &stint->task->failure)) {
      return FIND_FAILED;
    }
    if (tally->marks > 0) {
      uint64_t start = smaller(value_get(output.marks, output.mark_width, 0), end - 1);
      return carry_advance(stint, carry, start) ? FOUND_START : FIND_FAILED;
    }
    if (tally->failed) return FOUND_BAD_INPUT;
    *carry = tally->carry;
  }
  return FOUND_NOTHING;
}

// The byte at `position` and its margins, where the scalar interpreter can read them.
static bool peek(struct stint *stint, uint64_t position, struct chunk *near) {
  const struct chunk *chunk = &stint->task->chunk;
  *near = *chunk;
  if (!chunk->on_device) return true;
  uint64_t offset = position - chunk->position, rest = chunk->size - offset - 1 + chunk->after;
  uint8_t *copy = stint->worker->scratch.bytes;
  near->position = position;
  near->size = 1;
  near->before = smaller(offset + chunk->before, MARGIN);
  near->after = smaller(rest, MARGIN);
  near->ends = chunk->ends && rest <= MARGIN;
  near->on_device = false;
  near->data = copy + near->before;
  return lane_copy(stint->lane, copy, chunk->data + offset - near->before,
                   near->before + 1 + near->after, &stint->task->failure);
}

static bool closes_a_record(struct stint *stint, const struct program *program, struct carry carry,
                            struct chunk *near, bool *closes) {
  *closes = false;
  if (!program || !(program->flags & RULE_CLOSES)) return true;
  if (!peek(stint, carry.position, near)) return false;
  *closes = scalar_rule_at(program, near, carry)->flags & RULE_CLOSES;
  return true;
}

// Ends the job at a fault in the input that lies before the range's first record.
static void range_give_up(struct task *task, struct cursor *cursor, struct tally tally) {
  yield_add_vetted(&task->yield, &tally);
  cursor->phase = RANGE_EMPTY;
}

static bool reach_offset(struct stint *stint, struct cursor *cursor) {
  struct task *task = stint->task;
  uint64_t end = smaller(stint->job->order.range_begin, task->end);
  if (end <= cursor->carry.position) return true;
  if (!range_needs_vetting(stint->job)) return carry_advance(stint, &cursor->carry, end);

  struct tally tally;
  if (!lane_count(stint->lane, stint->job->starts.prepared, cursor->carry, end, NULL, &tally,
                  &task->failure)) {
    return false;
  }
  yield_add_vetted(&task->yield, &tally);
  cursor->carry = tally.carry;
  if (tally.failed) cursor->phase = RANGE_EMPTY;
  return true;
}

// If the first edge's byte also ends the record before it, that byte is run here, less that mark.
static bool enter_range(struct stint *stint, struct cursor *cursor) {
  const struct job *job = stint->job;
  struct chunk near;
  bool closes;
  cursor->phase = RANGE_INSIDE;
  if (!closes_a_record(stint, job->wanted.program, cursor->carry, &near, &closes)) return false;
  if (job->sweep.mode == SWEEP_CHECKS) {
    struct round *round = &stint->task->round;
    round->drops_end = closes;
    return closes_a_record(stint, job->contents.program, cursor->carry, &near,
                           &round->drops_content_end);
  }
  if (!closes) return true;

  struct scrap *lead = &stint->task->lead;
  struct output output = scrap_output(lead);
  lead->tally =
      scalar_run(job->wanted.program, &near, cursor->carry, cursor->carry.position + 1, &output);
  scrap_drop_first_mark(lead);
  stint->task->has_lead = true;
  cursor->carry = lead->tally.carry;
  if (lead->tally.failed) cursor->phase = RANGE_EMPTY;
  return true;
}

static bool find_first_edge(struct stint *stint, struct cursor *cursor) {
  uint64_t range_end = stint->job->order.range_end;
  struct tally tally;
  enum find found = find_start(stint, &cursor->carry, smaller(range_end, stint->task->end), &tally);
  if (found == FOUND_START) return enter_range(stint, cursor);
  if (found == FOUND_BAD_INPUT) range_give_up(stint->task, cursor, tally);
  if (found == FOUND_NOTHING && cursor->carry.position >= range_end) cursor->phase = RANGE_EMPTY;
  return found != FIND_FAILED;
}

static bool find_last_edge(struct stint *stint, struct cursor *cursor) {
  struct task *task = stint->task;
  task->window = (struct window){.from = cursor->carry, .end = task->end};
  if (!carry_advance(stint, &cursor->carry, smaller(stint->job->order.range_end, task->end))) {
    return false;
  }
  struct tally tally;
  enum find found = find_start(stint, &cursor->carry, task->end, &tally);
  if (found == FOUND_BAD_INPUT) cursor->phase = RANGE_EMPTY;  // the window meets it in its turn
  if (found != FOUND_START) return found != FIND_FAILED;

  struct chunk near;
  task->window.end = cursor->carry.position;
  cursor->phase = RANGE_ENDED;
  task->ends_range = true;
  return closes_a_record(stint, stint->job->wanted.program, cursor->carry, &near, &cursor->closes);
}

bool range_cross(struct stint *stint, struct cursor *cursor) {
  stint->task->window = (struct window){0};
  if (range_is_over(cursor)) return true;
  cursor->carry.position = stint->task->begin;
  if (cursor->phase == RANGE_BEFORE && !reach_offset(stint, cursor)) return false;
  if (cursor->phase == RANGE_BEFORE && !find_first_edge(stint, cursor)) return false;
  return cursor->phase != RANGE_INSIDE || find_last_edge(stint, cursor);
}
