// More ways to draw a random number.
#pragma once

#include "tests/support/random.h"

static inline bool random_one_in(struct random *random, uint64_t odds) {
  return random_below(random, odds) == 0;
}

// From 0 to `most`, with every order of magnitude as likely as the next.
static inline uint64_t random_size(struct random *random, uint64_t most) {
  return random_between(random, 0, most >> random_below(random, 64 - __builtin_clzll(most | 1)));
}

#define RANDOM_PICK(random, array) ((array)[random_below(random, sizeof(array) / sizeof(array)[0])])
