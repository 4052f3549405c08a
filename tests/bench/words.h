// Made-up words with Zipf's frequencies, which gzip packs about as it packs prose.
#pragma once

#include "tests/support/random.h"

// Call it before any thread writes words.
void words_prepare(void);

// Writes from `fewest` to `most` words with spaces between, and returns their end. It may scribble
// on the 16 bytes behind that.
char *words_write(char *at, struct random *random, uint64_t fewest, uint64_t most);

// Likewise for sentences, which have some quotes and line ends.
char *prose_write(char *at, struct random *random, uint64_t sentences);

// From 0 up to 1.
static inline double random_share(struct random *random) {
  return (double)(random_next(random) >> 11) * 0x1p-53;
}
