// Starts and ends the values at one level.
#include "kernels/machine/formats/json_values.h"

static uint8_t events_at_level(enum lexer_state state, enum lexer_state next, int input) {
  if (lexer_in_string(state)) return EVENT_CONTENT | (next == LEX_BETWEEN ? EVENT_END_AFTER : 0);
  // A closing bracket has its partner's level, so what came before it lay deeper.
  if (json_closes(input)) return EVENT_CONTENT | EVENT_END_AFTER;
  if (state == LEX_BARE && next == LEX_BARE) return EVENT_CONTENT;
  uint8_t events = state == LEX_BARE ? EVENTS_UNTERMINATED_END : 0;
  if (next != LEX_BETWEEN || json_opens(input)) events |= EVENT_START | EVENT_CONTENT;
  return events;
}

struct step json_value_step(enum lexer_state state, bool at_level, int input,
                            bool commas_separate) {
  enum lexer_state next = lexer_next(state, input, commas_separate);
  return (struct step){
      .next = next,
      .events = at_level ? events_at_level(state, next, input) : EVENT_CONTENT,
      .counter = lexer_depth_step(state, input),
  };
}

struct step step_for_recipe(struct step step, const struct recipe *recipe, enum lexer_state state,
                            int input) {
  if (recipe->one_line && json_is_space(input) && !lexer_in_string(state))
    step.events &= ~EVENT_CONTENT;
  return step;
}

struct step step_failing(struct step step, uint8_t reason) {
  step.events = EVENT_FAIL | (step.events & EVENTS_UNTERMINATED_END);
  step.reason = reason;
  return step;
}
