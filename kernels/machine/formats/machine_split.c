// Splits by a machine file: a record runs through each byte whose rule says `cut`.
//
// Marking starts takes one bit that the machine lacks: whether a record is open. That bit doubles
// the states, most of which minimising takes back. Where too many remain, the counter holds it.
#include <stdlib.h>

#include "kernels/machine/machine_file.h"

// Has no `next`, and none of the machine's output.
static struct step split_step(const struct step *rule, bool open, int input) {
  struct step step = {.events = rule->events & EVENT_FAIL, .reason = rule->reason};
  if (input == END_OF_INPUT) {
    if (open && !step.events) step.events = EVENTS_UNTERMINATED_END;
    return step;
  }
  if (!step.events) step.events = EVENT_CONTENT | (rule->events & EVENT_CUT);
  if (!open) step.events |= EVENT_START;
  return step;
}

static struct step step_by_state(const void *machine, uint32_t state, uint32_t context, int input) {
  (void)context;
  const struct step *rule = draft_step(machine, state / 2, 0, input);
  struct step step = split_step(rule, state % 2, input);
  step.next = (uint16_t)(rule->next * 2 + !(step.events & EVENT_END_AFTER));
  return step;
}

static struct step step_by_counter(const void *machine, uint32_t state, uint32_t open, int input) {
  const struct step *rule = draft_step(machine, state, 0, input);
  struct step step = split_step(rule, open, input);
  step.next = rule->next;
  if (input != END_OF_INPUT) {
    step.counter = step.events & EVENT_END_AFTER ? COUNTER_RESET : COUNTER_UP;
  }
  return step;
}

static bool split_fill(struct draft *draft, const struct draft *machine, struct failure *failure) {
  if (!draft_fill(draft, 2 * machine->state_count, step_by_state, machine, failure) ||
      !draft_minimise(draft, failure)) {
    return false;
  }
  if (draft->state_count <= PROGRAM_MAX_STATES) return true;
  draft_add_plane(draft, (struct plane){.kind = PLANE_COUNTER, .low = 1, .high = INT64_MAX});
  return draft_fill(draft, machine->state_count, step_by_counter, machine, failure);
}

bool machine_split_build(struct draft *draft, struct failure *failure) {
  struct draft machine = {.state_count = draft->state_count, .steps = draft->steps};
  draft->steps = NULL;
  bool filled = split_fill(draft, &machine, failure);
  draft_release(&machine);
  return filled;
}
