// Checks that each record is one JSON value in UTF-8. After a fault it stays silent up to the next
// record, which it must find just where the format does.
#include "kernels/machine/checks/checks.h"
#include "kernels/machine/json/grammar.h"

// JSON Lines. BLANK_LINE has had only white space, which is a fault if such lines are records.
enum { BAD_LINE = JSON_STATE_COUNT, BLANK_LINE, LINE_STATE_COUNT };

static uint32_t fault_at_line_end(uint32_t state, uint32_t top, int input, bool keeps_empty) {
  if (state == BAD_LINE) return 0;
  if (state == BLANK_LINE) return keeps_empty ? FAULT_TRUNCATED | FAULT_BEFORE : 0;
  if (state == JSON_VALUE && top == STACK_EMPTY) {
    return keeps_empty && input == '\n' ? FAULT_TRUNCATED : 0;
  }
  return json_move(state, top, END_OF_INPUT, true).fault ? FAULT_TRUNCATED | FAULT_BEFORE : 0;
}

static struct step line_step(const void *recipe, uint32_t state, uint32_t top, int input) {
  bool keeps_empty = !recipe_skips_empty(recipe, true);
  if (input == '\n' || input == END_OF_INPUT) {
    return check_step(JSON_VALUE, fault_at_line_end(state, top, input, keeps_empty));
  }
  if (state == BAD_LINE) return check_step(BAD_LINE, 0);
  if (state == BLANK_LINE) state = JSON_VALUE;
  if (keeps_empty && state == JSON_VALUE && top == STACK_EMPTY && json_is_space(input)) {
    return check_step(BLANK_LINE, 0);
  }
  struct json_move move = json_move(state, top, input, true);
  // Most likely half of a CRLF, and a line must have the same fault with either line end.
  if (move.fault && input == '\r') move.fault = FAULT_TRUNCATED;
  return check_step(move.fault ? BAD_LINE : move.next, move.fault);
}

bool check_json_lines(struct draft *draft, const struct check_request *request,
                      struct failure *failure) {
  return json_add_stack(draft, true, failure) &&
         draft_fill(draft, LINE_STATE_COUNT, line_step, request->recipe, failure);
}

// Values one after another, or an array's elements seen from inside it. In a bad one, the state is
// BAD_VALUE plus the lexer's.
enum { BAD_VALUE = JSON_STATE_COUNT, VALUE_STATE_COUNT = BAD_VALUE + LEX_STATE_COUNT };

// `lexer` is the lexer's state after the input.
static struct step step_in_value(uint32_t state, uint32_t top, int input, enum lexer_state lexer) {
  if (state >= BAD_VALUE) return check_step(BAD_VALUE + lexer, 0);
  struct json_move move = json_move(state, top, input, true);
  if (move.fault && input == END_OF_INPUT) move.fault |= FAULT_BEFORE;
  return check_step(move.fault ? BAD_VALUE + lexer : move.next, move.fault);
}

static struct step value_step(const void *in_array, uint32_t state, uint32_t top, int input) {
  enum lexer_state before = state >= BAD_VALUE ? state - BAD_VALUE : json_lexer_state(state);
  enum lexer_state after = lexer_next(before, input, *(const bool *)in_array);
  if (top != STACK_EMPTY || lexer_in_string(before) || (before == LEX_BARE && after == LEX_BARE)) {
    return step_in_value(state, top, input, after);
  }
  // The last record is over, and this input is framing or starts the next.
  if (after == LEX_BARE) return step_in_value(JSON_VALUE, top, input, after);
  bool starts = after == LEX_STRING || json_opens(input);
  uint32_t next = starts ? json_move(JSON_VALUE, top, input, true).next : JSON_VALUE;
  if (before != LEX_BARE) return check_step(next, 0);
  return check_step(next, step_in_value(state, top, END_OF_INPUT, LEX_BETWEEN).text[0]);
}

static bool values_fill(struct draft *draft, bool in_array, struct failure *failure) {
  return json_add_stack(draft, false, failure) &&
         draft_fill(draft, VALUE_STATE_COUNT, value_step, &in_array, failure);
}

bool check_json_values(struct draft *draft, const struct check_request *request,
                       struct failure *failure) {
  (void)request;
  return values_fill(draft, false, failure);
}

bool check_json_elements(struct draft *draft, const struct check_request *request,
                         struct failure *failure) {
  (void)request;
  return values_fill(draft, true, failure);
}
