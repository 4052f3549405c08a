// JSON's grammar, a byte at a time.
#include "kernels/machine/json/grammar.h"

#include <ctype.h>

#include "kernels/machine/notation.h"

#define DIGITS "0123456789"

// Every way to begin or go on with a number or a literal.
static const struct {
  enum json_state from;
  const char *bytes;
  enum json_state to;
} bare_moves[] = {
    {JSON_VALUE, "-", JSON_MINUS},
    {JSON_VALUE, "0", JSON_ZERO},
    {JSON_VALUE, "123456789", JSON_INTEGER},
    {JSON_MINUS, "0", JSON_ZERO},
    {JSON_MINUS, "123456789", JSON_INTEGER},
    {JSON_ZERO, ".", JSON_POINT},
    {JSON_ZERO, "eE", JSON_E},
    {JSON_INTEGER, DIGITS, JSON_INTEGER},
    {JSON_INTEGER, ".", JSON_POINT},
    {JSON_INTEGER, "eE", JSON_E},
    {JSON_POINT, DIGITS, JSON_FRACTION},
    {JSON_FRACTION, DIGITS, JSON_FRACTION},
    {JSON_FRACTION, "eE", JSON_E},
    {JSON_E, "+-", JSON_E_SIGN},
    {JSON_E, DIGITS, JSON_EXPONENT},
    {JSON_E_SIGN, DIGITS, JSON_EXPONENT},
    {JSON_EXPONENT, DIGITS, JSON_EXPONENT},
    {JSON_VALUE, "t", JSON_T},
    {JSON_T, "r", JSON_TR},
    {JSON_TR, "u", JSON_TRU},
    {JSON_TRU, "e", JSON_LITERAL},
    {JSON_VALUE, "f", JSON_F},
    {JSON_F, "a", JSON_FA},
    {JSON_FA, "l", JSON_FAL},
    {JSON_FAL, "s", JSON_FALS},
    {JSON_FALS, "e", JSON_LITERAL},
    {JSON_VALUE, "n", JSON_N},
    {JSON_N, "u", JSON_NU},
    {JSON_NU, "l", JSON_NUL},
    {JSON_NUL, "l", JSON_LITERAL},
};

static bool is_one_of(int input, const char *bytes) {
  return input > 0 && input < 0x80 && strchr(bytes, input);
}

static struct json_move move_to(uint32_t next, int token) {
  return (struct json_move){.next = next, .token = (char)token};
}

static struct json_move move_refused(int input) {
  return (struct json_move){.fault = input == END_OF_INPUT ? FAULT_TRUNCATED : FAULT_SYNTAX};
}

static struct json_move move_by_bare_byte(uint32_t state, int input, int token) {
  for (size_t i = 0; i < sizeof bare_moves / sizeof *bare_moves; i++) {
    if (bare_moves[i].from == state && is_one_of(input, bare_moves[i].bytes)) {
      return move_to(bare_moves[i].to, token);
    }
  }
  return move_refused(input);
}

static struct json_move move_at_value(uint32_t top, int input) {
  if (input == '"') return move_to(JSON_IN_STRING, 'S');
  if (!json_opens(input)) return move_by_bare_byte(JSON_VALUE, input, 'V');
  if (top == STACK_TOO_DEEP) return (struct json_move){.fault = FAULT_DEPTH};
  return move_to(input == '[' ? JSON_FIRST_ELEMENT : JSON_FIRST_KEY, input);
}

static struct json_move move_after_value(uint32_t top, int input) {
  if (top == STACK_EMPTY && input == END_OF_INPUT) return move_to(JSON_AFTER_VALUE, 0);
  if (top == IN_ARRAY && input == ',') return move_to(JSON_VALUE, 0);
  if (top == IN_OBJECT && input == ',') return move_to(JSON_KEY, 0);
  bool closes = (top == IN_ARRAY && input == ']') || (top == IN_OBJECT && input == '}');
  return closes ? move_to(JSON_AFTER_VALUE, input) : move_refused(input);
}

static struct json_move move_between_tokens(uint32_t state, uint32_t top, int input) {
  if (json_is_space(input)) return move_to(state, 0);
  if (state == JSON_AFTER_VALUE) return move_after_value(top, input);
  if ((state == JSON_FIRST_ELEMENT && input == ']') || (state == JSON_FIRST_KEY && input == '}')) {
    return move_to(JSON_AFTER_VALUE, input);
  }
  if (state == JSON_VALUE || state == JSON_FIRST_ELEMENT) return move_at_value(top, input);
  if (state == JSON_COLON) return input == ':' ? move_to(JSON_VALUE, 0) : move_refused(input);
  return input == '"' ? move_to(JSON_IN_KEY, 'K') : move_refused(input);
}

static bool is_whole_bare(uint32_t state) {
  return state == JSON_ZERO || state == JSON_INTEGER || state == JSON_FRACTION ||
         state == JSON_EXPONENT || state == JSON_LITERAL;
}

static struct json_move move_in_bare(uint32_t state, uint32_t top, int input) {
  struct json_move move = move_by_bare_byte(state, input, 0);
  if (!move.fault || !is_whole_bare(state)) return move;
  move = move_between_tokens(JSON_AFTER_VALUE, top, input);
  move.ends_bare = true;
  return move;
}

// `base` is JSON_IN_KEY or JSON_IN_STRING, and `part` an enum string_state.
static struct json_move move_in_string(uint32_t base, uint32_t part, int input, bool checks_utf8) {
  if (input == END_OF_INPUT) return move_refused(input);
  if (part == STRING_ESCAPE) {
    if (input == 'u') return move_to(base + STRING_HEX_4, 0);
    return is_one_of(input, "\"\\/bfnrt") ? move_to(base, 0) : move_refused(input);
  }
  if (part >= STRING_HEX_4) {
    if (!isxdigit(input)) return move_refused(input);
    return move_to(part == STRING_HEX_1 ? base : base + part + 1, 0);
  }
  if (checks_utf8 && (part != STRING_TEXT || input >= 0x80)) {
    enum utf8_state next = utf8_next(part, input);
    return next == UTF8_INVALID ? (struct json_move){.fault = FAULT_UTF8} : move_to(base + next, 0);
  }
  if (input == '"') {
    return base == JSON_IN_KEY ? move_to(JSON_COLON, 'k') : move_to(JSON_AFTER_VALUE, 's');
  }
  if (input < ' ') return move_refused(input);
  return move_to(input == '\\' ? base + STRING_ESCAPE : base, 0);
}

struct json_move json_move(uint32_t state, uint32_t top, int input, bool checks_utf8) {
  if (state < JSON_MINUS) return move_between_tokens(state, top, input);
  if (state < JSON_IN_KEY) return move_in_bare(state, top, input);
  uint32_t base = state < JSON_IN_STRING ? JSON_IN_KEY : JSON_IN_STRING;
  return move_in_string(base, state - base, input, checks_utf8);
}

static const char *expected_in_string(uint32_t part) {
  if (part == STRING_ESCAPE) return "one of \" \\ / b f n r t u after the backslash";
  return part >= STRING_HEX_4 ? "a hex digit" : "a closing '\"'";
}

const char *json_expected(uint32_t state, uint32_t top) {
  if (state >= JSON_IN_KEY) return expected_in_string((state - JSON_IN_KEY) % STRING_STATE_COUNT);
  if (state == JSON_VALUE) return "a value";
  if (state == JSON_FIRST_ELEMENT) return "a value or ']'";
  if (state == JSON_FIRST_KEY) return "a key in double quotes or '}'";
  if (state == JSON_KEY) return "a key in double quotes";
  if (state == JSON_COLON) return "':'";
  if (state >= JSON_T && state <= JSON_TRU) return "'true'";
  if (state >= JSON_F && state <= JSON_FALS) return "'false'";
  if (state >= JSON_N && state <= JSON_NUL) return "'null'";
  if (state != JSON_AFTER_VALUE && !is_whole_bare(state)) return "a digit";
  if (top == STACK_EMPTY) return "nothing after the value";
  return top == IN_ARRAY ? "',' or ']'" : "',' or '}'";
}

enum lexer_state json_lexer_state(uint32_t state) {
  if (state < JSON_IN_KEY) return state < JSON_MINUS ? LEX_BETWEEN : LEX_BARE;
  return (state - JSON_IN_KEY) % STRING_STATE_COUNT == STRING_ESCAPE ? LEX_ESCAPE : LEX_STRING;
}

void json_name_states(struct draft *draft) {
  static const char *const names[JSON_STATE_COUNT] = {
      "value",
      "first-element",
      "first-key",
      "next-key",
      "colon",
      "after-value",
      "minus",
      "zero",
      "integer",
      "point",
      "fraction",
      "e",
      "e-sign",
      "exponent",
      "t",
      "tr",
      "tru",
      "f",
      "fa",
      "fal",
      "fals",
      "n",
      "nu",
      "nul",
      "literal",
      [JSON_IN_KEY] = "key",
      [JSON_IN_KEY + STRING_ESCAPE] = "key-escape",
      "key-hex-4",
      "key-hex-3",
      "key-hex-2",
      "key-hex-1",
      [JSON_IN_STRING] = "string",
      [JSON_IN_STRING + STRING_ESCAPE] = "escape",
      "hex-4",
      "hex-3",
      "hex-2",
      "hex-1",
  };
  for (int state = 0; state < JSON_STATE_COUNT; state++) {
    if (names[state]) draft->names[state] = text_of(names[state]);
  }
}
