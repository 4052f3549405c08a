// A table's number of rows, and a hash of each column's cells in order. Digests of runs of rows
// join to that of the whole, so they do not depend on where batches were cut.
//
// Each cell is first reduced to a key: a number's bits, a string's hash, or KEY_OF_NULL. A list's
// or a struct's is KEY_OF_EMPTY with the keys of its members appended.
#pragma once

#include "client/include/cleave_arrow.h"
#include "kernels/failure.h"

enum { MOST_COLUMNS = 16 };

#define KEY_OF_NULL 0x6e756c6c6e756c6c
#define KEY_OF_EMPTY 0x656d707479
#define HASH_BASE 0x9e3779b97f4a7c15

struct table_digest {
  uint64_t rows;
  uint64_t hashes[MOST_COLUMNS];
};

// The hash is a polynomial in HASH_BASE, with the scrambled keys as its coefficients.
static inline uint64_t hash_append(uint64_t hash, uint64_t key) {
  uint64_t product = (key + 1) * 0xbf58476d1ce4e5b9;
  return hash * HASH_BASE + (product ^ (product >> 32));
}

uint64_t key_of_float(double value);
uint64_t key_of_text(const char *text, size_t size);

void table_digest_append(struct table_digest *digest, const struct table_digest *next);

// Copies to the host from where a batch's buffers are.
typedef bool download_fn(void *to, const void *from, size_t size);

// Appends these batches, on all cores. `download` is NULL if they are on the host.
bool table_digest_add_batches(struct table_digest *digest, const struct ArrowSchema *schema,
                              const struct ArrowArray *batches, size_t count, download_fn *download,
                              struct failure *failure);

// Appends the rest of a stream, a few batches at a time. Python calls it, in libtable_digest.so.
bool table_digest_add_stream(struct table_digest *digest, struct ArrowArrayStream *stream,
                             struct failure *failure);
