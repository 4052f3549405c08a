// Follows strings and brackets.
#include "kernels/machine/json/lexer.h"

#include <stdlib.h>

#include "kernels/machine/notation.h"

enum lexer_state lexer_next(enum lexer_state state, int input, bool commas_separate) {
  if (state == LEX_ESCAPE) return LEX_STRING;
  if (state == LEX_STRING && input == '\\') return LEX_ESCAPE;
  if (state == LEX_STRING) return input == '"' ? LEX_BETWEEN : LEX_STRING;
  if (input == '"') return LEX_STRING;
  bool separates = json_is_space(input) || json_opens(input) || json_closes(input) ||
                   input == END_OF_INPUT || (commas_separate && input == ',');
  return separates ? LEX_BETWEEN : LEX_BARE;
}

enum counter_step lexer_depth_step(enum lexer_state state, int input) {
  if (lexer_in_string(state)) return COUNTER_KEEP;
  if (json_opens(input)) return COUNTER_UP;
  return json_closes(input) ? COUNTER_DOWN : COUNTER_KEEP;
}

static struct step nest_step(const void *by_line, uint32_t state, uint32_t context, int input) {
  (void)context;
  if (input == '\n' && *(const bool *)by_line) {
    return (struct step){.next = LEX_BETWEEN, .counter = COUNTER_RESET};
  }
  return (struct step){.next = lexer_next(state, input, false),
                       .counter = lexer_depth_step(state, input)};
}

bool json_add_stack(struct draft *draft, bool by_line, struct failure *failure) {
  draft_add_plane(draft, (struct plane){.kind = PLANE_STACK});
  draft_add_plane(draft, (struct plane){.kind = PLANE_STACK});
  byte_set_add(&draft->pushes_one, '{', '{');
  draft->restart = by_line ? '\n' : NO_BYTE;
  draft->nest = calloc(1, sizeof *draft->nest);
  if (!draft->nest) return fail_for_memory(failure);
  return draft_fill(draft->nest, LEX_STATE_COUNT, nest_step, &by_line, failure) &&
         draft_minimise(draft->nest, failure);
}
