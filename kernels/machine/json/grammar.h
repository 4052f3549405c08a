// The grammar of RFC 8259 as states, for the token machines and the checks. All that a state does
// not know, whether it is in an array or an object, comes from the stack.
#pragma once

#include "kernels/machine/checks/utf8.h"
#include "kernels/machine/json/lexer.h"

// The states of a string. The first are those of enum utf8_state.
enum string_state {
  STRING_TEXT = UTF8_WHOLE,
  STRING_ESCAPE = UTF8_STATE_COUNT,
  STRING_HEX_4,  // this many digits of a \u escape are to come
  STRING_HEX_3,
  STRING_HEX_2,
  STRING_HEX_1,
  STRING_STATE_COUNT,
};

enum json_state {
  // Between tokens, named after what comes next.
  JSON_VALUE,
  JSON_FIRST_ELEMENT,
  JSON_FIRST_KEY,
  JSON_KEY,
  JSON_COLON,
  JSON_AFTER_VALUE,
  // In a bare token, named after what has been read.
  JSON_MINUS,
  JSON_ZERO,
  JSON_INTEGER,
  JSON_POINT,
  JSON_FRACTION,
  JSON_E,
  JSON_E_SIGN,
  JSON_EXPONENT,
  JSON_T,
  JSON_TR,
  JSON_TRU,
  JSON_F,
  JSON_FA,
  JSON_FAL,
  JSON_FALS,
  JSON_N,
  JSON_NU,
  JSON_NUL,
  JSON_LITERAL,
  // Each of these plus an enum string_state.
  JSON_IN_KEY,
  JSON_IN_STRING = JSON_IN_KEY + STRING_STATE_COUNT,
  JSON_STATE_COUNT = JSON_IN_STRING + STRING_STATE_COUNT,
};

struct json_move {
  uint32_t next;
  bool ends_bare;  // a number or literal ended just before this input
  char token;      // as `json-tokens` writes it, or 0
  uint8_t fault;   // enum fault, or 0
};

// `top` is an enum stack_context. Without `checks_utf8`, a string may hold any byte past ASCII.
struct json_move json_move(uint32_t state, uint32_t top, int input, bool checks_utf8);

// What may come next, in words.
const char *json_expected(uint32_t state, uint32_t top);

enum lexer_state json_lexer_state(uint32_t state);

// For drawings. The states that only `checks_utf8` reaches have none.
void json_name_states(struct draft *draft);
