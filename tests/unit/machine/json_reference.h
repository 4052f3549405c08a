// JSON and UTF-8 read the plain way, by recursive descent and by decoding.
#pragma once

#include "tests/unit/machine/harness.h"

// The first fault of some bytes.
struct verdict {
  uint32_t fault;  // enum fault, or 0
  size_t position;
};

// Reads the bytes from `begin` to `end` as one document, and adds its tokens to `tokens`.
struct verdict json_read(const struct input *input, size_t begin, size_t end, bool checks_utf8,
                         struct answer *tokens);

bool utf8_is_valid(const struct input *input, size_t begin, size_t end);
