// Fills and releases drafts.
#include "kernels/machine/draft.h"

#include <stdlib.h>

_Static_assert(sizeof(struct step) == 8 + RULE_MAX_OUTPUT, "a step must have no padding");

bool draft_fill(struct draft *draft, uint32_t state_count, step_function *function,
                const void *options, struct failure *failure) {
  struct step *steps = malloc(state_count * draft_width(draft) * sizeof *steps);
  if (!steps) return fail_for_memory(failure);
  free(draft->steps);
  draft->steps = steps;
  draft->state_count = state_count;
  for (uint32_t state = 0; state < state_count; state++) {
    for (uint32_t context = 0; context < 1U << draft->plane_count; context++) {
      for (int input = 0; input < INPUT_COUNT; input++) {
        *draft_step(draft, state, context, input) = function(options, state, context, input);
      }
      draft_step(draft, state, context, END_OF_INPUT)->next = 0;
    }
  }
  return true;
}

void draft_add_plane(struct draft *draft, struct plane plane) {
  draft->planes[draft->plane_count++] = plane;
}

void draft_release(struct draft *draft) {
  if (draft->nest) free(draft->nest->steps);
  free(draft->nest);
  free(draft->steps);
  free(draft->pattern.runs);
  free(draft->pattern.sets);
}

void step_write(struct step *step, const char *text) {
  for (; *text; text++) step->text[step->size++] = (uint8_t)*text;
}

void step_copy(struct step *step) {
  step->copies |= 1U << step->size++;
}
