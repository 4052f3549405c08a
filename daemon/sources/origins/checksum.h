// A checksum of bytes and their positions, for bytes that are still in the core's cache.
//
// It is the sum of each byte times a weight that its position gives, so the sums of any pieces add
// up to that of the whole, in any order. Each 32-bit word is multiplied by a random key for its
// place in a block, and each block's sum by a random odd number. A change within one word always
// shows, and others cancel by a chance of about one in 2^31. It is no guard against forgery.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "daemon/sources/origins/coverage.h"

uint64_t checksum_of(uint64_t position, const uint8_t *data, size_t size);

// Of those bytes that lie in `stretch`, out of a run that is fed in order.
struct checksum {
  struct stretch stretch;
  uint64_t position;  // of the next byte
  uint64_t sum;
};

void checksum_feed(struct checksum *checksum, const uint8_t *data, size_t size);

// For tests: forces vectors of 64 or 32 bytes, or with 8 none. False if this CPU lacks them.
bool checksum_use_width(size_t width);
