// The chain of readers on top of an origin, chosen by the options and the input's first bytes:
// the origin's own bytes or a decompressor, and then perhaps a change of encoding.
#pragma once

#include "daemon/sources/window.h"

struct readers {
  struct plain_reader plain;
  struct reader *decompressor, *decoder;  // each may be NULL
  struct window window;                   // on the last reader
  bool are_chosen;
};

void readers_init(struct readers *readers, struct origin *origin, struct reservation *reservation);
void readers_close(struct readers *readers);

// It is called until it is done. By then it has set what the head says of compression, encoding,
// size and positions.
enum progress readers_choose(struct readers *readers, struct head *head, struct failure *failure);
