// The `json` format: each top-level value of concatenated or pretty-printed JSON is a record.
#include "kernels/machine/checks/checks.h"
#include "kernels/machine/formats/json_values.h"

enum context { AT_TOP = 1, BELOW_TOP = 2 };
enum { OPEN_VALUE, STRAY_CLOSER };

static struct step json_step(const void *recipe, uint32_t state, uint32_t context, int input) {
  if (input == END_OF_INPUT && (context != AT_TOP || lexer_in_string(state))) {
    return step_failing((struct step){0}, OPEN_VALUE);
  }
  struct step step = json_value_step(state, context == AT_TOP, input, false);
  if (!(context & BELOW_TOP)) return step_for_recipe(step, recipe, state, input);
  // The depth cannot stay at 0, so there is no way on. Only the bracket that takes it below 0 can
  // fail a job that began at byte 0; the bytes after it fail the ranges that follow.
  step.events = state == LEX_BARE ? EVENTS_UNTERMINATED_END : 0;
  return step_failing(step, STRAY_CLOSER);
}

static bool json_build(struct draft *draft, const struct recipe *recipe, struct failure *failure) {
  draft->reasons[OPEN_VALUE] =
      (struct reason){.text = "the input ends inside a JSON value", .names_record = true};
  draft->reasons[STRAY_CLOSER] = (struct reason){.text = "a closing bracket has no opening one"};
  draft_add_plane(draft, (struct plane){.kind = PLANE_COUNTER, .low = 0, .high = 0});
  draft_add_plane(draft, (struct plane){.kind = PLANE_COUNTER, .low = INT64_MIN, .high = -1});
  return draft_fill(draft, LEX_STATE_COUNT, json_step, recipe, failure);
}

const struct definition format_json = {
    .entry = {"json", "the top-level values of concatenated or pretty-printed JSON",
              TRAIT_TEXT | TRAIT_JSON},
    .build = json_build,
    .checks = {check_json_values},
};
