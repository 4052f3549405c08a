// A stream's size and CRC. Digests of pieces join to that of the whole, wherever it was cut, so
// gigabytes of results can be checked on all cores and need not be kept.
#pragma once

#include <stdint.h>

#include "kernels/failure.h"
#include "tests/bench/measure.h"

struct digest {
  uint64_t size;
  uint32_t crc;
};

struct digest digest_of(const void *data, size_t size);
struct digest digest_on_all_cores(const void *data, size_t size);
struct digest digest_join(struct digest first, struct digest second);

// A job's whole output. Marks are 64-bit.
struct answer {
  struct digest bytes, marks;
};

struct answer answer_join(struct answer first, struct answer second);

// Each fails with a message that says what differs.
bool answer_check_sizes(struct answer right, uint64_t bytes, uint64_t marks,
                        struct failure *failure);
bool answer_check(struct answer right, struct answer given, struct failure *failure);
