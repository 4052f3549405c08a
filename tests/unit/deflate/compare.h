// Inflates gzip members both with Cleave's inflater and with zlib.
#pragma once

#include "daemon/sources/codecs/deflate/member.h"

// How input and room are handed over. A 0 stands for as much as a source would give.
struct cuts {
  size_t first_in, in;
  size_t first_out, out;
  bool is_portable;
};

// Gives the status that ends the input's members. It aborts unless zlib has the same verdict and
// output. Input, output and the inflater each end at a guard page.
enum inflate_status inflate_compare(const uint8_t *data, size_t size, struct cuts cuts);
