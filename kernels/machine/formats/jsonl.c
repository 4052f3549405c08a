// The `jsonl` format: a record is a line, from its first byte that is not JSON white space.
//
// A CR belongs to the terminator only before an LF, which the plane tells. The state does not
// depend on it, so only programs that strip have the plane.
#include "kernels/machine/checks/checks.h"
#include "kernels/machine/formats/json_values.h"
#include "kernels/machine/notation.h"

enum state { BETWEEN, IN_RECORD, STATE_COUNT };

static struct step jsonl_step(const void *recipe, uint32_t state, uint32_t in_crlf, int input) {
  if (input == END_OF_INPUT) {
    return (struct step){.events = state == IN_RECORD ? EVENTS_UNTERMINATED_END : 0};
  }
  if (state == BETWEEN && json_is_space(input) && recipe_skips_empty(recipe, true)) {
    return (struct step){.next = BETWEEN};
  }
  struct step step = {.next = IN_RECORD, .events = state == BETWEEN ? EVENT_START : 0};
  if (input == '\n') {
    step.next = BETWEEN;
    step.events |= EVENT_TERMINATOR | EVENT_END_AFTER | (in_crlf ? 0 : EVENT_CONTENT_END);
  } else if (input == '\r' && in_crlf) {
    step.events |= EVENT_CONTENT_END | EVENT_TERMINATOR;
  } else {
    step.events |= EVENT_CONTENT;
  }
  return step;
}

// `one_line` must know the strings, so inside a record the state is IN_RECORD plus the lexer's. The
// CR of a CRLF is white space like any other.
static struct step one_line_step(const void *recipe, uint32_t state, uint32_t context, int input) {
  (void)context;
  enum lexer_state lexer = state == BETWEEN ? LEX_BETWEEN : state - IN_RECORD;
  struct step step = jsonl_step(recipe, state == BETWEEN ? BETWEEN : IN_RECORD, false, input);
  if (step.next == IN_RECORD) step.next += lexer_next(lexer, input, false);
  return step_for_recipe(step, recipe, lexer, input);
}

static bool jsonl_build(struct draft *draft, const struct recipe *recipe, struct failure *failure) {
  if (recipe->one_line)
    return draft_fill(draft, IN_RECORD + LEX_STATE_COUNT, one_line_step, recipe, failure);
  draft->delimiter = text_of("\r\n");
  draft_add_plane(draft, (struct plane){.kind = PLANE_DELIMITER_COVERS});
  return draft_fill(draft, STATE_COUNT, jsonl_step, recipe, failure);
}

const struct definition format_jsonl = {
    .entry = {"jsonl", "JSON Lines: one value a line",
              TRAIT_TEXT | TRAIT_JSON | TRAIT_EMPTY | TRAIT_SKIP_LINES},
    .build = jsonl_build,
    .checks = {check_json_lines},
};
