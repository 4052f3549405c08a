// Checks each row's quotes and its field count, with the counter adding up the separators.
//
// The count is judged at the row's end. Where a spare field is allowed, one test of the counter
// cannot do that, so a row that is too wide is caught at its first separator too many.
#include "kernels/machine/checks/checks.h"
#include "kernels/machine/csv/grammar.h"

// `is_full` says that the row has had its separators.
static uint32_t fault_of(const struct csv_grammar *grammar, const struct csv_move *move,
                         bool is_full) {
  if (move->fault) return FAULT_QUOTE;
  if (move->kind == CSV_ROW_END) return is_full ? 0 : FAULT_FIELDS;
  bool one_too_many = move->kind == CSV_SEPARATOR && is_full && !move->may_be_spare;
  return one_too_many && grammar->dialect.spare_field_after > 0 ? FAULT_FIELDS : 0;
}

static struct step row_step(const void *grammar, uint32_t state, uint32_t context, int input) {
  struct csv_move move = csv_move(grammar, state, context, input);
  uint32_t fault = fault_of(grammar, &move, csv_added_plane(grammar, context));
  if (input == END_OF_INPUT) return check_step(0, fault ? fault | FAULT_BEFORE : 0);
  struct step step = check_step(move.step.next, fault);
  if (move.kind == CSV_SEPARATOR) step.counter = COUNTER_UP;
  if (move.kind == CSV_ROW_END) step.counter = COUNTER_RESET;
  return step;
}

bool check_csv_rows(struct draft *draft, const struct check_request *request,
                    struct failure *failure) {
  if (request->fields == 0) return fail(failure, FAILURE_USAGE, "--fields must be 1 or more");
  struct csv_grammar grammar = csv_grammar_of(request->recipe);
  bool allows_spare = grammar.dialect.spare_field_after == request->fields;
  if (!allows_spare) grammar.dialect.spare_field_after = 0;
  if (!csv_draft_begin(draft, &grammar, failure)) return false;
  int64_t full = request->fields - 1;
  draft_add_plane(
      draft,
      (struct plane){.kind = PLANE_COUNTER, .low = full, .high = allows_spare ? INT64_MAX : full});
  return draft_fill(draft, csv_state_count, row_step, &grammar, failure);
}
