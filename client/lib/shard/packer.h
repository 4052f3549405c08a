// Compresses blocks, each to a gzip member or a zstd frame of its own, so that any thread can take
// any block and the results can be put end to end.
#pragma once

#include "client/lib/shard/pattern.h"

enum { BLOCK_SIZE = 1 << 20 };

enum packing { PACKING_NONE, PACKING_GZIP, PACKING_ZSTD };

// By the name's ending. Fails if that promises a compression which is not written.
bool packing_choose(enum packing *packing, const struct pattern *pattern,
                    struct cleave_error *error);

// For one thread. It starts as zeros.
struct packer {
  struct libdeflate_compressor *gzip;
  struct ZSTD_CCtx_s *zstd;
  uint8_t *room;
};

// The result lasts until the next call. Its `data` is NULL if memory has run out.
struct cleave_bytes packer_pack(struct packer *packer, enum packing packing,
                                struct cleave_bytes block);

void packer_destroy(struct packer *packer);
