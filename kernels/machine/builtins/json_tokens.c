// `json-tokens` and `jsonl-tokens`: one byte for each token of valid JSON, and ! at the first
// error.
#include "kernels/machine/definition.h"
#include "kernels/machine/json/grammar.h"
#include "kernels/machine/notation.h"

enum { BAD_LINE = JSON_STATE_COUNT };

static struct step step_of_move(struct json_move move) {
  struct step step = {.next = (uint16_t)move.next};
  if (move.ends_bare) step_write(&step, "v");
  step_write(&step, move.fault ? "!" : (char[]){move.token, '\0'});
  return step;
}

static struct step document_step(const void *unused, uint32_t state, uint32_t top, int input) {
  (void)unused;
  struct json_move move = json_move(state, top, input, false);
  struct step step = step_of_move(move);
  if (move.fault) {
    step.events = EVENT_FAIL;
    step.reason = move.fault;
  }
  return step;
}

static struct step line_step(const void *unused, uint32_t state, uint32_t top, int input) {
  (void)unused;
  if (input != '\n' && input != END_OF_INPUT) {
    if (state == BAD_LINE) return (struct step){.next = BAD_LINE};
    struct json_move move = json_move(state, top, input, false);
    if (move.fault) move.next = BAD_LINE;
    return step_of_move(move);
  }
  struct step step = {0};
  bool blank = state == JSON_VALUE && top == STACK_EMPTY;
  if (state != BAD_LINE && !blank) step = step_of_move(json_move(state, top, END_OF_INPUT, false));
  if (input == '\n') step_copy(&step);
  step.next = JSON_VALUE;
  return step;
}

static bool document_build(struct draft *draft, const struct recipe *recipe,
                           struct failure *failure) {
  (void)recipe;
  draft->reasons[FAULT_SYNTAX] = (struct reason){.text = "invalid JSON"};
  draft->reasons[FAULT_TRUNCATED] = (struct reason){.text = "the JSON is cut off or missing"};
  draft->reasons[FAULT_DEPTH] = (struct reason){.text = "JSON nested past the limit of 1024"};
  json_name_states(draft);
  return json_add_stack(draft, false, failure) &&
         draft_fill(draft, JSON_STATE_COUNT, document_step, NULL, failure);
}

static bool lines_build(struct draft *draft, const struct recipe *recipe, struct failure *failure) {
  (void)recipe;
  json_name_states(draft);
  draft->names[BAD_LINE] = text_of("bad-line");
  return json_add_stack(draft, true, failure) &&
         draft_fill(draft, BAD_LINE + 1, line_step, NULL, failure);
}

const struct definition builtin_json_tokens = {
    .entry = {"json-tokens", "a byte for each token of one JSON document; fails on an error",
              TRAIT_TEXT},
    .build = document_build,
};

const struct definition builtin_jsonl_tokens = {
    .entry = {"jsonl-tokens",
              "json-tokens for each line of JSON Lines; an error ends only its line", TRAIT_TEXT},
    .build = lines_build,
};
