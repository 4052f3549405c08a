// A set of bytes in the form that two 16-entry shuffles can test, one for each nibble, as in
// Hyperscan's "shufti".
//
// A byte is in bucket b if bit b is set for both its nibbles. A set that needs more than eight
// buckets grows to fit, so it can have false positives, and serves only to find bytes that get a
// closer look.
#pragma once

#include <stdint.h>

enum match {
  MATCH_SELF = 1,
  MATCH_NEXT = 2,      // the byte after it, as well as itself
  MATCH_PREVIOUS = 4,  // the byte before it, as well as itself
};

struct nibble_set {
  uint8_t low[16], high[16];  // the buckets, by nibble
  uint8_t used;               // the buckets that hold any byte
  uint8_t next, previous;     // those with MATCH_NEXT, and with MATCH_PREVIOUS
  uint8_t buckets[256];       // by byte, for processors with no shuffle
};

// `matches` has the enum match flags of each byte.
void nibble_set_build(struct nibble_set *nibble_set, const uint8_t matches[256]);
