// Ranges: which bytes of a chunk the main program runs over.
//
// A range's edges are the first record starts at or after its two ends. The program that marks
// starts finds them, and the main program, whose states are the same, runs from one to the other.
// A pass with no range is inside from the first byte to the last.
#include "daemon/pass/internal.h"
#include "kernels/scalar.h"

// Most records are short, so the search for an edge begins with this much and doubles.
#define FIRST_SEARCH_SIZE (4 * KIB)

static const struct pass_setup *setup_of(const struct task *task) {
  return &queued_of(task)->pass->setup;
}

static bool carry_advance(struct task *task, struct carry *carry, uint64_t end) {
  if (end <= carry->position) return true;
  struct summary summary;
  if (!task_summarize(task, setup_of(task)->main, carry->position, end, &summary)) return false;
  *carry = summary_apply(&summary, *carry);
  return true;
}

// The output of bytes in front of the range is no one's, but their failure is the task's.
static void task_note_vetted(struct task *task, struct tally tally) {
  tally.bytes = tally.marks = 0;
  tally_add(&task->tally, &tally);
}

bool range_vet(struct task *task, struct span span, struct tally *tally) {
  if (!task_count(task, setup_of(task)->starts, span, NULL, tally)) return false;
  task_note_vetted(task, *tally);
  return true;
}

enum find { FOUND_NOTHING, FOUND_START, FOUND_BAD_INPUT, FIND_FAILED };

// Moves `carry` to the first record start before `end`, or else to `end` or the failing rule.
static enum find find_start(struct task *task, struct carry *carry, uint64_t end,
                            struct tally *tally) {
  struct output output = scratch_output(task->scratch);
  for (uint64_t size = FIRST_SEARCH_SIZE; carry->position < end; size = smaller(size * 2, GIB)) {
    struct span span = {*carry, smaller(end, carry->position + size)};
    if (!task_emit(task, setup_of(task)->starts, span, NULL, &output, tally)) return FIND_FAILED;
    if (tally->marks > 0) {
      uint64_t start = smaller(value_get(output.marks, output.mark_width, 0), end - 1);
      return carry_advance(task, carry, start) ? FOUND_START : FIND_FAILED;
    }
    if (tally->failed) return FOUND_BAD_INPUT;
    *carry = tally->carry;
  }
  return FOUND_NOTHING;
}

static bool byte_closes(struct task *task, const struct program *program, struct carry carry,
                        bool *closes) {
  struct chunk near;
  *closes = false;
  if (!(program->flags & RULE_CLOSES)) return true;
  if (!task_peek(task, carry.position, &near)) return false;
  *closes = scalar_rule_at(program, &near, carry)->flags & RULE_CLOSES;
  return true;
}

bool task_edge_closes(struct task *task, const struct program *program, bool *closes) {
  *closes = false;
  return !task->opens_range || byte_closes(task, program, task->span.from, closes);
}

static bool reach_offset(struct task *task, struct cursor *cursor) {
  uint64_t end = smaller(setup_of(task)->range_begin, task->end);
  if (end <= cursor->carry.position) return true;
  if (!setup_of(task)->vets) return carry_advance(task, &cursor->carry, end);
  struct tally tally;
  if (!range_vet(task, (struct span){cursor->carry, end}, &tally)) return false;
  cursor->carry = tally.carry;
  if (tally.failed) cursor->phase = RANGE_EMPTY;
  return true;
}

static bool find_first_edge(struct task *task, struct cursor *cursor) {
  uint64_t range_end = setup_of(task)->range_end;
  struct tally tally;
  enum find found = find_start(task, &cursor->carry, smaller(range_end, task->end), &tally);
  if (found == FOUND_BAD_INPUT) task_note_vetted(task, tally);
  if (found == FOUND_BAD_INPUT || cursor->carry.position >= range_end) cursor->phase = RANGE_EMPTY;
  if (found == FOUND_START) cursor->phase = RANGE_INSIDE;
  task->opens_range = found == FOUND_START;
  return found != FIND_FAILED;
}

static bool find_last_edge(struct task *task, struct cursor *cursor) {
  const struct pass_setup *setup = setup_of(task);
  task->span = (struct span){cursor->carry, task->end};
  if (!carry_advance(task, &cursor->carry, smaller(setup->range_end, task->end))) return false;
  struct tally tally;
  enum find found = find_start(task, &cursor->carry, task->end, &tally);
  if (found == FOUND_BAD_INPUT) cursor->phase = RANGE_EMPTY;  // the span meets it in its turn
  if (found != FOUND_START) return found != FIND_FAILED;
  task->span.end = cursor->carry.position;
  cursor->phase = RANGE_ENDED;
  return byte_closes(task, setup->main->program, cursor->carry, &cursor->closes);
}

bool range_cross(struct task *task, struct cursor *cursor) {
  task->span.end = task->span.from.position;
  if (cursor->phase == RANGE_BEFORE && !reach_offset(task, cursor)) return false;
  if (cursor->phase == RANGE_BEFORE && !find_first_edge(task, cursor)) return false;
  return cursor->phase != RANGE_INSIDE || find_last_edge(task, cursor);
}
