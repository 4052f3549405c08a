// Tells a compressed input by its first bytes.
#pragma once

#include "daemon/sources/codecs/reader.h"

struct codec;

extern const struct codec gzip_codec, zstd_codec, xz_codec, bzip2_codec;

struct compression {
  const char *signature;
  const char *name;
  const struct codec *codec;  // NULL for BGZF, which has a reader of its own
};

// In the order in which they are tried, and then one with no signature.
extern const struct compression compressions[];

// Gives NULL for none. It takes nothing from the origin, and waits for a byte only while that could
// change the answer.
enum progress compression_detect(const struct origin *origin, const struct source_options *options,
                                 const struct compression **compression, struct failure *failure);

enum progress compression_open(const struct compression *compression, struct origin *origin,
                               struct reservation *reservation, struct reader **reader,
                               struct failure *failure);

// Whether `size` bytes fit the start of a signature. That has a character for each half byte: a
// hexadecimal digit, or '.' for any.
bool signature_fits(const char *signature, const uint8_t *data, size_t size);
size_t signature_size(const char *signature);

#define BGZF_SIGNATURE "1f8b0804............060042430200"
#define GZIP_SIGNATURE "1f8b"
#define ZSTD_SIGNATURE "28b52ffd"
#define ZSTD_SKIPPABLE_SIGNATURE "5.2a4d18"
#define XZ_SIGNATURE "fd377a585a00"

enum { LONGEST_SIGNATURE = 16 };
