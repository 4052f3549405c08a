#include "kernels/machine/json/validator.h"

#include <stdatomic.h>

#include "kernels/machine/json/grammar.h"

_Static_assert(JSON_VALUE == 0, "a validator starts as zeros");

static uint32_t validator_top(const struct json_validator *validator) {
  return validator->depth > 0 ? validator->open[validator->depth - 1] : STACK_EMPTY;
}

static uint32_t validator_context(const struct json_validator *validator, int byte) {
  bool too_deep =
      validator->depth == STACK_DEPTH && validator->state < JSON_IN_KEY && json_opens(byte);
  return too_deep ? STACK_TOO_DEEP : validator_top(validator);
}

// The grammar is slow to ask, so the moves that it allows are kept: the next state, above it the
// token, and two flags. Threads that race store the same one.
enum { MOVE_IS_VALID = 1 << 15, MOVE_IS_FLAT = 1 << 7, MOVE_STATE = MOVE_IS_FLAT - 1 };
static _Atomic uint16_t known_moves[STACK_TOO_DEEP + 1][JSON_STATE_COUNT][256];

_Static_assert((int)JSON_STATE_COUNT <= (int)MOVE_STATE, "a state fits a move");

// 0 if the byte is refused.
static uint16_t move_find(uint32_t state, uint32_t context, uint8_t byte) {
  _Atomic uint16_t *slot = &known_moves[context][state][byte];
  uint16_t packed = atomic_load_explicit(slot, memory_order_relaxed);
  if (packed) return packed;
  struct json_move move = json_move(state, context, byte, true);
  if (move.fault) return 0;
  packed = (uint16_t)(MOVE_IS_VALID | (uint32_t)move.token << 8 | move.next);
  if (!json_opens(move.token) && !json_closes(move.token)) packed |= MOVE_IS_FLAT;
  atomic_store_explicit(slot, packed, memory_order_relaxed);
  return packed;
}

static int validator_begin_word(struct json_validator *validator, uint8_t byte) {
  bool at_value = validator->state == JSON_VALUE || validator->state == JSON_FIRST_ELEMENT;
  bool fits = byte == 'I' ? at_value || validator->state == JSON_MINUS : byte == 'N' && at_value;
  if (!validator->takes_nan || !fits) return TOKEN_REFUSED;
  validator->word = byte == 'N' ? "aN" : "nfinity";
  validator->state = JSON_LITERAL;
  return at_value ? TOKEN_BARE : TOKEN_NONE;
}

static int validator_add_to_word(struct json_validator *validator, uint8_t byte) {
  if (byte != (uint8_t)*validator->word) return TOKEN_REFUSED;
  if (!*++validator->word) validator->word = NULL;
  return TOKEN_NONE;
}

int json_validator_add(struct json_validator *validator, uint8_t byte) {
  if (validator->word) return validator_add_to_word(validator, byte);
  uint16_t move = move_find(validator->state, validator_context(validator, byte), byte);
  if (!move) return validator_begin_word(validator, byte);
  int token = (move & ~MOVE_IS_VALID) >> 8;
  if (json_opens(token)) validator->open[validator->depth++] = byte == '{' ? IN_OBJECT : IN_ARRAY;
  if (json_closes(token)) validator->depth--;
  validator->state = move & MOVE_STATE;
  return token;
}

// Takes the bytes from `at` on whose moves are known and leave the stack alone. Runs that keep the
// state have a loop of their own, in which no look-up waits for the one before it.
static size_t validator_skip_flat(struct json_validator *validator, struct text text, size_t at) {
  _Atomic uint16_t(*moves)[256] = known_moves[validator_top(validator)];
  uint32_t state = validator->state;
  for (; at < text.size; at++) {
    uint16_t move = atomic_load_explicit(&moves[state][text.data[at]], memory_order_relaxed);
    if (!(move & MOVE_IS_FLAT)) break;
    state = move & MOVE_STATE;
    while (at + 1 < text.size &&
           atomic_load_explicit(&moves[state][text.data[at + 1]], memory_order_relaxed) == move) {
      at++;
    }
  }
  validator->state = state;
  return at;
}

size_t json_validator_skip(struct json_validator *validator, struct text text, uint32_t depth) {
  size_t at = 0;
  for (; validator->depth > depth; at++) {
    if (!validator->word) at = validator_skip_flat(validator, text, at);
    if (at == text.size || json_validator_add(validator, text.data[at]) == TOKEN_REFUSED) break;
  }
  return at;
}

const char *json_validator_expected(const struct json_validator *validator, int byte) {
  _Static_assert(STACK_DEPTH == 1024, "the words below give the limit");
  if (validator->word) return "'NaN' or 'Infinity'";
  if (byte != NO_BYTE) {
    uint32_t context = validator_context(validator, byte);
    uint8_t fault = json_move(validator->state, context, byte, true).fault;
    if (fault == FAULT_UTF8) return "UTF-8";
    if (fault == FAULT_DEPTH) return "at most 1024 levels of nesting";
  }
  return json_expected(validator->state, validator_top(validator));
}
