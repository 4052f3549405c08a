// The table of compressed formats. A new one is a codec in a file of its own, and a line here.
#include "daemon/sources/codecs/compression.h"

#include <string.h>

#include "daemon/sources/codecs/decompressor.h"
#include "daemon/sources/common.h"

const struct compression compressions[] = {
    {BGZF_SIGNATURE, "bgzf", NULL},
    {GZIP_SIGNATURE, "gzip", &gzip_codec},
    {ZSTD_SIGNATURE, "zstd", &zstd_codec},
    {ZSTD_SKIPPABLE_SIGNATURE, "zstd", &zstd_codec},
    {XZ_SIGNATURE, "xz", &xz_codec},
    // Text may begin with "BZh9", so the mark of the first block or of the end must follow.
    {"425a683.314159265359", "bzip2", &bzip2_codec},
    {"425a683.177245385090", "bzip2", &bzip2_codec},
    {0},
};

static bool digit_fits(char digit, unsigned half) {
  return digit == '.' || digit == "0123456789abcdef"[half];
}

bool signature_fits(const char *signature, const uint8_t *data, size_t size) {
  for (size_t i = 0; i < size && signature[2 * i]; i++) {
    if (!digit_fits(signature[2 * i], data[i] / 16)) return false;
    if (!digit_fits(signature[2 * i + 1], data[i] % 16)) return false;
  }
  return true;
}

size_t signature_size(const char *signature) {
  return strlen(signature) / 2;
}

static enum progress match_first_bytes(const struct origin *origin,
                                       const struct compression **compression,
                                       struct failure *failure) {
  uint8_t first[LONGEST_SIGNATURE];
  size_t size;
  enum progress progress = origin_peek(origin, 0, first, sizeof first, &size, failure);
  if (progress == PROGRESS_FAILED) return progress;
  for (const struct compression *kind = compressions; kind->signature; kind++) {
    if (!signature_fits(kind->signature, first, size)) continue;
    if (size >= signature_size(kind->signature)) {
      *compression = kind;
      break;
    }
    if (progress == PROGRESS_BLOCKED) return progress;
  }
  return PROGRESS_DONE;
}

enum progress compression_detect(const struct origin *origin, const struct source_options *options,
                                 const struct compression **compression, struct failure *failure) {
  *compression = NULL;
  if (options->detect_compression) {
    enum progress progress = match_first_bytes(origin, compression, failure);
    if (progress != PROGRESS_DONE) return progress;
  }
  if (options->has_virtual_range && (!*compression || (*compression)->codec)) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "--virtual-range needs BGZF, and the input's compression is %s",
                     *compression ? (*compression)->name : "none");
  }
  return PROGRESS_DONE;
}

enum progress compression_open(const struct compression *compression, struct origin *origin,
                               struct reservation *reservation, struct reader **reader,
                               struct failure *failure) {
  if (!compression->codec) return bgzf_open(origin, reservation, reader, failure);
  if (compression->codec == &zstd_codec) return zstd_open(origin, reservation, reader, failure);
  return decompressor_open(compression->codec, origin, 0, reservation, reader, failure);
}
