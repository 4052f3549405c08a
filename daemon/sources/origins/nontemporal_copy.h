// A copy from a mapped file that bypasses the core's cache, and survives the file's shrinking.
//
// The first call takes over SIGBUS for the process. One from anywhere else is still fatal.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "daemon/sources/origins/checksum.h"

// Feeds the bytes to `checksum` while they are cached, and never reads `to`.
// Returns false if a page of `from` is gone, or cannot be read.
bool nontemporal_copy(uint8_t *to, const uint8_t *from, size_t size, struct checksum *checksum);
