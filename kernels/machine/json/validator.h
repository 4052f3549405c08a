// Holds one JSON value to the grammar, a byte at a time on the host. It is for the little that is
// not worth a program: a bad record's explanation, or a document around its records.
#pragma once

#include "kernels/machine/compile.h"

// Starts as zeros, but for `takes_nan`.
struct json_validator {
  bool takes_nan;  // NaN, Infinity and -Infinity are numbers, as Python writes them
  uint32_t depth;
  uint32_t state;
  const char *word;           // what is still to come of one of those three, or NULL
  uint8_t open[STACK_DEPTH];  // the kind of each open bracket
};

// A bracket is its own token.
enum json_token {
  TOKEN_REFUSED = -1,
  TOKEN_NONE = 0,
  TOKEN_KEY = 'K',
  TOKEN_KEY_END = 'k',
  TOKEN_STRING = 'S',
  TOKEN_STRING_END = 's',
  TOKEN_BARE = 'V',  // a number or a literal begins
};

// Returns the byte's token. A byte that is refused changes nothing.
int json_validator_add(struct json_validator *validator, uint8_t byte);

// Adds bytes while more than `depth` brackets are open, up to one that is refused. Returns how
// many.
size_t json_validator_skip(struct json_validator *validator, struct text text, uint32_t depth);

// In words, what could stand where `byte` was refused, or for NO_BYTE what could come next.
const char *json_validator_expected(const struct json_validator *validator, int byte);
