// The table of compressed formats. A new one is a reader in a file of its own, and a line here.
#include "daemon/sources/codecs/compression.h"

#include <string.h>

#include "daemon/sources/common.h"

enum { LONGEST_SIGNATURE = 16 };

// The first that fits wins. Those with no reader are here so that they are never read as text.
static const struct known {
  const char *signature;
  struct compression compression;
} known[] = {
    {BGZF_SIGNATURE, {.name = "bgzf", .is_bgzf = true}},
    {GZIP_SIGNATURE, {.name = "gzip", .codec = &gzip_codec}},
    {ZSTD_SIGNATURE, {.name = "zstd", .codec = &zstd_codec}},
    {ZSTD_SKIPPABLE_SIGNATURE, {.name = "zstd", .codec = &zstd_codec}},
    {"425a683.314159265359", {.name = "bzip2"}},
    {"04224d18", {.name = "lz4"}},
    {"fd377a585a00", {.name = "xz"}},
    {"504b0304", {.name = "zip or xlsx"}},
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

static enum progress match_first_bytes(const struct origin *origin, bool text,
                                       struct compression *compression, struct failure *failure) {
  struct extent extent = origin_extent(origin);
  uint8_t first[LONGEST_SIGNATURE];
  size_t size = smaller(extent.size, sizeof first);
  if (!origin_read(origin, 0, first, size, failure)) return PROGRESS_FAILED;

  for (const struct known *kind = known; kind < known + sizeof known / sizeof *known; kind++) {
    bool is_read = kind->compression.codec || kind->compression.is_bgzf;
    if (!is_read && !text) continue;
    if (!signature_fits(kind->signature, first, size)) continue;
    if (2 * size >= strlen(kind->signature)) {
      *compression = kind->compression;
      if (is_read) return PROGRESS_DONE;
      return FAIL_STEP(failure, FAILURE_INPUT,
                       "the input is %s data, not text: unpack it first, or use --compression none",
                       compression->name);
    }
    if (!extent.ended) return PROGRESS_STARVED;
  }
  return PROGRESS_DONE;
}

enum progress compression_detect(const struct origin *origin, const struct source_options *options,
                                 struct compression *compression, struct failure *failure) {
  *compression = (struct compression){.name = "none"};
  if (options->detect_compression) {
    enum progress progress =
        match_first_bytes(origin, options->traits & TRAIT_TEXT, compression, failure);
    if (progress != PROGRESS_DONE) return progress;
  }
  if (options->has_virtual_range && !compression->is_bgzf) {
    return FAIL_STEP(failure, FAILURE_INPUT,
                     "--virtual-range needs BGZF, and the input's compression is %s",
                     compression->name);
  }
  return PROGRESS_DONE;
}
