// The socket that a serving daemon listens on.
#pragma once

#include "kernels/failure.h"

// Returns the descriptor, or -1. A stale socket at `path` is replaced, and anything else is kept.
int listener_open(const char *path, struct failure *failure);
