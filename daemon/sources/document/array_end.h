// Finds the bracket that closes an array. It follows strings and counts brackets just as the format
// `json-array` does, so the two agree on any input, valid or not.
#pragma once

#include "kernels/machine/compile.h"

// Starts as zeros, at the opening bracket.
struct array_end {
  uint64_t depth;
  bool in_string, escaped;
  bool is_found;
};

// Returns how many of the bytes belong to the array.
size_t array_end_search(struct array_end *end, struct text text);
