// Chunks from an input that can only be read in order.
#pragma once

#include "daemon/sources/window.h"

// The caller has set the chunk's position and `before`, and `data` is where its bytes go. The
// window must stand at the first byte of that margin, and is left so for the next chunk.
enum progress sequential_claim(struct window *window, uint8_t *data, size_t most,
                               uint32_t lookahead, struct claim *claim, struct failure *failure);

// Makes the bytes that the claim deferred, if any.
bool sequential_fill(const struct reader *reader, uint8_t *data, struct claim *claim,
                     struct failure *failure);
