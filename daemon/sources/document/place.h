// How far a document has been read, for a message.
#pragma once

#include "kernels/machine/compile.h"

struct place {
  uint64_t position;
  uint64_t lines;  // that have ended: at each CR, and at each LF that does not follow one
  bool after_cr;
};

void place_pass(struct place *place, struct text text);
