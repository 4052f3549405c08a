#include "daemon/jobs/format_name.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

static const char *const compression_suffixes[] = {".gz",   ".gzip", ".bgz", ".bgzf", ".zst",
                                                   ".zstd", ".xz",   ".bz2", ".bzip2"};

static const struct {
  const char *suffix, *format;
} formats[] = {
    {".csv", "csv"}, {".tsv", "csv"}, {".jsonl", "jsonl"}, {".ndjson", "jsonl"}, {".json", "json"},
};

// If the first `*size` bytes of the name end with the suffix, takes that off the size.
static bool take_suffix(const char *name, size_t *size, const char *suffix) {
  size_t length = strlen(suffix);
  if (length > *size || strncasecmp(name + *size - length, suffix, length) != 0) return false;
  *size -= length;
  return true;
}

const char *format_by_name(const char *name) {
  size_t size = strlen(name);
  for (size_t i = 0; i < sizeof compression_suffixes / sizeof *compression_suffixes; i++) {
    if (take_suffix(name, &size, compression_suffixes[i])) break;
  }
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    if (take_suffix(name, &size, formats[i].suffix)) return formats[i].format;
  }
  return NULL;
}
