// What `one_line` does to a whole JSON record, where the host copies it and no program does.
#pragma once

#include "kernels/machine/compile.h"

// Starts as zeros, at a record's start.
struct one_line {
  bool in_string, escaped;
};

// Copies a record, or the rest of one, less its white space outside strings but for a final LF. It
// stops at the first byte for which there is no room. Returns how many bytes it has written, and
// sets `*taken` to how many it has read.
size_t one_line_copy(struct one_line *state, struct text rest, uint8_t *to, size_t room,
                     size_t *taken);
