#include "client/lib/shard/packer.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zstd.h>

// The levels are those that the gzip and zstd commands take by default.
enum { GZIP_LEVEL = 6, ZSTD_LEVEL = 3, PACKED_ROOM = BLOCK_SIZE + BLOCK_SIZE / 8 };

bool packing_choose(enum packing *packing, const struct pattern *pattern,
                    struct cleave_error *error) {
  static const char *const refused[] = {".xz", ".bz2", ".bzip2", ".bgz", ".bgzf", ".lz4", ".zip"};
  *packing = PACKING_NONE;
  if (pattern_ends_with(pattern, ".gz") || pattern_ends_with(pattern, ".gzip"))
    *packing = PACKING_GZIP;
  if (pattern_ends_with(pattern, ".zst") || pattern_ends_with(pattern, ".zstd"))
    *packing = PACKING_ZSTD;
  for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
    if (!pattern_ends_with(pattern, refused[i])) continue;
    return error_set(error, CLEAVE_ERROR_USAGE,
                     "pieces are compressed as .gz or .zst, and not as %s", refused[i]);
  }
  return true;
}

// Each returns 0 where it fails.
static size_t packer_gzip(struct packer *packer, struct cleave_bytes block) {
  if (!packer->gzip) packer->gzip = libdeflate_alloc_compressor(GZIP_LEVEL);
  if (!packer->gzip) return 0;
  return libdeflate_gzip_compress(packer->gzip, block.data, block.size, packer->room, PACKED_ROOM);
}

static size_t packer_zstd(struct packer *packer, struct cleave_bytes block) {
  if (!packer->zstd) packer->zstd = ZSTD_createCCtx();
  if (!packer->zstd) return 0;
  ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_compressionLevel, ZSTD_LEVEL);
  ZSTD_CCtx_setParameter(packer->zstd, ZSTD_c_checksumFlag, 1);
  size_t size = ZSTD_compress2(packer->zstd, packer->room, PACKED_ROOM, block.data, block.size);
  return ZSTD_isError(size) ? 0 : size;
}

struct cleave_bytes packer_pack(struct packer *packer, enum packing packing,
                                struct cleave_bytes block) {
  if (packing == PACKING_NONE || block.size == 0) return block;
  if (!packer->room) packer->room = malloc(PACKED_ROOM);
  if (!packer->room) return (struct cleave_bytes){0};
  size_t size = (packing == PACKING_GZIP ? packer_gzip : packer_zstd)(packer, block);
  return (struct cleave_bytes){size > 0 ? packer->room : NULL, size};
}

void packer_destroy(struct packer *packer) {
  libdeflate_free_compressor(packer->gzip);
  ZSTD_freeCCtx(packer->zstd);
  free(packer->room);
}
