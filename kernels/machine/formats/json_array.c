// The `json-array` format: each element of one top-level array is a record.
//
// The state is the last token at any depth, since the depth cannot change the state. The depth says
// which tokens are the array's own, and so are held to its grammar.
#include "kernels/machine/checks/checks.h"
#include "kernels/machine/formats/json_values.h"

enum state { NO_TOKEN, AFTER_OPENER, AFTER_COMMA, AFTER_VALUE, BARE, STRING, ESCAPE, STATE_COUNT };

// The planes are "the level is at most 0" and "the level is 0 or 1".
enum level { IN_ELEMENT, PAST_THE_ARRAY, AMONG_ELEMENTS, AT_THE_BRACKETS };

enum { NO_ARRAY, MISSING_COMMA, EXTRA_COMMA, WRONG_CLOSER, TEXT_AFTER, OPEN_ARRAY, OPEN_ELEMENT };

static const struct reason reasons[] = {
    [NO_ARRAY] = {.text = "the input is not a JSON array; for other values use --format json"},
    [MISSING_COMMA] = {.text = "a comma is missing between the array's elements"},
    [EXTRA_COMMA] = {.text = "the array has an extra comma"},
    [WRONG_CLOSER] = {.text = "the array is closed by } and not by ]"},
    [TEXT_AFTER] = {.text = "there is text after the array"},
    [OPEN_ARRAY] = {.text = "the input ends before the array's closing ]"},
    [OPEN_ELEMENT] = {.text = "the input ends inside an element of the array",
                      .names_record = true},
};

static enum lexer_state lexer_state_of(enum state state) {
  static const enum lexer_state states[STATE_COUNT] = {
      [BARE] = LEX_BARE, [STRING] = LEX_STRING, [ESCAPE] = LEX_ESCAPE};
  return states[state];
}

static enum state state_after(enum state state, int input) {
  enum lexer_state next = lexer_next(lexer_state_of(state), input, true);
  if (next == LEX_BARE) return BARE;
  if (lexer_in_string(next)) return next == LEX_STRING ? STRING : ESCAPE;
  if (json_opens(input)) return AFTER_OPENER;
  if (input == ',') return AFTER_COMMA;
  return json_is_space(input) && state != BARE ? state : AFTER_VALUE;
}

static struct step end_step(enum state state, enum level level) {
  struct step step = {0};
  if (state == NO_TOKEN) return step_failing(step, NO_ARRAY);
  if (level == AT_THE_BRACKETS) return step;
  if (level == PAST_THE_ARRAY) return step_failing(step, TEXT_AFTER);
  // A number at the very end may have lost digits.
  bool in_element = level == IN_ELEMENT || lexer_state_of(state) != LEX_BETWEEN;
  return step_failing(step, in_element ? OPEN_ELEMENT : OPEN_ARRAY);
}

// For all that lies outside the elements' level. `step` has no events yet.
static struct step step_outside(struct step step, enum state state, enum level level, int input) {
  if (json_is_space(input)) return step;
  if (state == NO_TOKEN) return input == '[' ? step : step_failing(step, NO_ARRAY);
  if (level == PAST_THE_ARRAY || !json_closes(input)) return step_failing(step, TEXT_AFTER);
  if (state == BARE) step.events = EVENTS_UNTERMINATED_END;
  if (input == '}') return step_failing(step, WRONG_CLOSER);
  return state == AFTER_COMMA ? step_failing(step, EXTRA_COMMA) : step;
}

static struct step array_step(const void *recipe, uint32_t state, uint32_t level, int input) {
  if (input == END_OF_INPUT) return end_step(state, level);
  struct step step = json_value_step(lexer_state_of(state), level == AMONG_ELEMENTS, input, true);
  step.next = state_after(state, input);
  if (level == IN_ELEMENT) return step_for_recipe(step, recipe, lexer_state_of(state), input);
  if (level != AMONG_ELEMENTS) {
    step.events = 0;
    return step_outside(step, state, level, input);
  }
  bool needs_element = state == AFTER_OPENER || state == AFTER_COMMA;
  if (input == ',' && needs_element) return step_failing(step, EXTRA_COMMA);
  if (step.events & EVENT_START && !needs_element) return step_failing(step, MISSING_COMMA);
  return step;
}

static bool array_build(struct draft *draft, const struct recipe *recipe, struct failure *failure) {
  for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++) draft->reasons[i] = reasons[i];
  draft_add_plane(draft, (struct plane){.kind = PLANE_COUNTER, .low = INT64_MIN, .high = 0});
  draft_add_plane(draft, (struct plane){.kind = PLANE_COUNTER, .low = 0, .high = 1});
  return draft_fill(draft, STATE_COUNT, array_step, recipe, failure);
}

const struct definition format_json_array = {
    .entry = {"json-array", "the elements of one top-level JSON array",
              TRAIT_TEXT | TRAIT_JSON | TRAIT_PATH},
    .build = array_build,
    .checks = {check_json_elements},
};
