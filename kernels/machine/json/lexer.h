// The little of JSON that tells where values begin and end: strings, brackets and bare tokens. The
// formats, the checks and the stack all go by it, so they agree on any input, valid or not.
#pragma once

#include "kernels/machine/draft.h"

// Where the last byte left off. A bare token is a number, a literal, or junk.
enum lexer_state { LEX_BETWEEN, LEX_BARE, LEX_STRING, LEX_ESCAPE, LEX_STATE_COUNT };

static inline bool json_is_space(int input) {
  return input == ' ' || input == '\t' || input == '\r' || input == '\n';
}

static inline bool json_opens(int input) {
  return input == '[' || input == '{';
}

static inline bool json_closes(int input) {
  return input == ']' || input == '}';
}

static inline bool lexer_in_string(uint32_t state) {
  return state == LEX_STRING || state == LEX_ESCAPE;
}

// Only the commas of an array separate records. Between top-level values one is junk.
enum lexer_state lexer_next(enum lexer_state state, int input, bool commas_separate);

// What a bracket outside strings does to the depth.
enum counter_step lexer_depth_step(enum lexer_state state, int input);

// Makes an empty draft a nested one, whose stack has a 0 for each open array and a 1 for each open
// object. With `by_line`, LF empties it.
bool json_add_stack(struct draft *draft, bool by_line, struct failure *failure);

enum { IN_ARRAY = STACK_TOP_ZERO, IN_OBJECT = STACK_TOP_ONE };
