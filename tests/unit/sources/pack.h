// Compresses test inputs. Each function appends to `packed`.
#pragma once

#include "tests/unit/sources/harness.h"

enum packing { PACK_GZIP, PACK_ZSTD, PACK_XZ, PACK_BZIP2, PACK_BGZF, PACK_COUNT };

enum { BGZF_BLOCK = 65280, BGZF_END_SIZE = 28 };  // as htslib writes them

extern const char *const packing_names[PACK_COUNT];

// The fewest bytes by which each is known.
extern const size_t packing_signature_sizes[PACK_COUNT];

// One gzip member, zstd frame, xz or bzip2 stream, or BGZF block.
void pack_one(struct bytes *packed, enum packing packing, const uint8_t *data, size_t size);

// A whole file, in members of `member_size` bytes, or for BGZF at most BGZF_BLOCK.
struct bytes pack_stream(enum packing packing, struct bytes plain, size_t member_size);
