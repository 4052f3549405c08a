// A set of bytes in the form that two 16-entry shuffles can test.
//
// A byte is in bucket b if bit b is set for both its nibbles. A set that needs more than eight
// buckets grows to fit, so a sieve is only for picking bytes that get a closer look.
#pragma once

#include <stdint.h>

enum pick {
  PICK_SELF = 1,
  PICK_NEXT = 2,      // the byte after it, as well as itself
  PICK_PREVIOUS = 4,  // the byte before it, as well as itself
};

struct sieve {
  uint8_t low[16], high[16];  // the buckets, by nibble
  uint8_t used;               // the buckets that hold any byte
  uint8_t next, previous;     // those with PICK_NEXT, and with PICK_PREVIOUS
  uint8_t buckets[256];       // by byte, for processors with no shuffle
};

// `picks` has the enum pick flags of each byte.
void sieve_build(struct sieve *sieve, const uint8_t picks[256]);
