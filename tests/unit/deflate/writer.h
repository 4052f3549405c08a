// Writes sound gzip members at random, in shapes that no compressor would choose: any header
// fields, codewords of every length, codes of one symbol or none, and matches at every limit.
#pragma once

#include "tests/support/random.h"

enum { WRITER_ROOM = 4 << 20 };

// It is too large for the stack.
struct writer {
  struct random random;
  uint64_t bit_count;
  size_t content_size;  // of the last member
  uint8_t packed[WRITER_ROOM];
  uint8_t content[WRITER_ROOM];
};

// Forgets what was written.
void writer_start(struct writer *writer, uint64_t seed);

// Appends a member whose blocks have up to `most_symbols` each. Says how long the stream now is.
size_t writer_add_member(struct writer *writer, unsigned blocks, unsigned most_symbols);

// Likewise one of 65535 stored bytes, literals and a match of 3. Past 32768 that is not sound.
size_t writer_add_far_match(struct writer *writer, unsigned literals, unsigned distance);
