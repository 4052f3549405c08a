// A stage that gives bytes in order: an origin as it is, a decompressor, or a change of encoding.
#pragma once

#include "daemon/sources/origins/origin.h"

enum {
  READER_LEAST_ROOM = 4096,
  READER_STEP = 64 * 1024,  // about how many bytes a costly reader makes in one read
};

struct reader;

// Bytes that a reader has passed over, for any thread to make later.
struct deferred {
  size_t size;
  uint64_t offset, packed_size, skip;  // the reader's own notes
};

struct reader_type {
  // One bounded step. However it ends, `*got` good bytes were written, which may be none.
  // PROGRESS_DONE is the end of the bytes. No read follows that, or a failure.
  enum progress (*read)(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                        struct failure *failure);
  size_t (*footprint)(const struct reader *reader);
  void (*close)(struct reader *reader);

  // Only for a reader that can work in parallel. `defer` passes over more than `overlap` bytes, or
  // declines. The reader's next bytes are then the last `overlap` of those. The room belongs to the
  // reader until `complete` has put the bytes there, or `*got` of them if it fails.
  bool (*defer)(struct reader *reader, uint8_t *to, size_t room, size_t overlap,
                struct deferred *deferred);
  bool (*complete)(const struct reader *reader, const struct deferred *deferred, uint8_t *to,
                   size_t *got, struct failure *failure);
  size_t least_chunk;
};

// The first member of each stage's own struct.
struct reader {
  const struct reader_type *type;
};

// An origin's own bytes. It holds nothing, so it has no footprint and needs no closing.
struct plain_reader {
  struct reader reader;
  struct origin *origin;
  uint64_t offset;
};

struct plain_reader plain_reader_of(struct origin *origin);

// What a stage reads from must outlive it.
struct reader *gzip_open(struct origin *origin, const struct source_options *options,
                         struct failure *failure);
struct reader *bgzf_open(struct origin *origin, const struct source_options *options,
                         struct failure *failure);
struct reader *zstd_open(struct origin *origin, const struct source_options *options,
                         struct failure *failure);
struct reader *encoding_open(struct reader *encoded, const char *name, struct failure *failure);
