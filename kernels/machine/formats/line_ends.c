// Line ends, blank lines and comments.
#include "kernels/machine/formats/line_ends.h"

struct step gap_step(uint32_t state, int input, bool starts_comment, bool skip_blank_line) {
  struct step step = {.next = input == '\r' ? GAP_FRAMING_CR : GAP_LINE_START};
  if (state == GAP_COMMENT) {
    if (!is_line_end(input)) step.next = GAP_COMMENT;
    return step;
  }
  if (state != GAP_LINE_START && input == '\n') {
    if (state == GAP_RECORD_CR) step.events = EVENT_TERMINATOR | EVENT_END_AFTER;
    return step;
  }
  if (state == GAP_RECORD_CR) step.events = EVENT_END_BEFORE;
  if (starts_comment) {
    step.next = GAP_COMMENT;
  } else if (input != END_OF_INPUT && !(skip_blank_line && is_line_end(input))) {
    step.events |= EVENT_START;
  }
  return step;
}

struct step step_ending_record(struct step step, int input) {
  step.events |=
      input == END_OF_INPUT ? EVENTS_UNTERMINATED_END : EVENT_CONTENT_END | EVENT_TERMINATOR;
  if (input == '\n') step.events |= EVENT_END_AFTER;
  step.next = input == '\r' ? GAP_RECORD_CR : GAP_LINE_START;
  return step;
}

struct step step_in_record(struct step step, uint32_t next) {
  step.events |= EVENT_CONTENT;
  step.next = (uint16_t)next;
  return step;
}

bool check_no_line_end(const char *flag, struct token token, struct failure *failure) {
  for (int i = 0; i < token.size; i++) {
    if (is_line_end(token.bytes[i])) {
      return fail(failure, FAILURE_USAGE, "%s cannot %s a line end", flag,
                  token.size == 1 ? "be" : "hold");
    }
  }
  return true;
}
