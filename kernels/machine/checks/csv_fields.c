// Checks each row's field count. It is `csv-fields`, with the counter adding up the separators.
#include "kernels/machine/checks/checks.h"

static struct step fields_step(const void *fields, uint32_t state, uint32_t expected, int input) {
  const struct step *written = draft_step(fields, state, 0, input);
  bool ends_row = written->text[0] == '\n';
  uint32_t fault = FAULT_FIELDS | (input == END_OF_INPUT ? FAULT_BEFORE : 0);
  struct step step = check_step(written->next, ends_row && !expected ? fault : 0);
  if (written->size > 0 && input != END_OF_INPUT) {
    step.counter = ends_row ? COUNTER_RESET : COUNTER_UP;
  }
  return step;
}

bool check_csv_fields(struct draft *draft, const struct check_request *request,
                      struct failure *failure) {
  if (request->fields == 0) return fail(failure, FAILURE_USAGE, "--fields must be 1 or more");
  int64_t separators = request->fields - 1;
  draft_add_plane(draft,
                  (struct plane){.kind = PLANE_COUNTER, .low = separators, .high = separators});
  struct draft fields = {0};
  bool filled = builtin_csv_fields.build(&fields, request->recipe, failure) &&
                draft_fill(draft, fields.state_count, fields_step, &fields, failure);
  draft_release(&fields);
  return filled;
}
