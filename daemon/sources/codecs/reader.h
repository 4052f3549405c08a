// A stage that gives bytes in order: an origin as it is, a decompressor, or a change of encoding.
#pragma once

#include "daemon/sources/origins/origin.h"
#include "daemon/sources/reservation.h"

enum {
  READER_LEAST_ROOM = 4096,
  READER_STEP = 64 * 1024,  // about how many bytes a costly reader makes in one read
};

struct reader;

// Bytes that a reader has passed over, for any thread to make later.
struct deferred {
  size_t size;
  uint64_t offset, packed_size, skip, position;  // the reader's own notes
};

// Where another inflater can take over a gzip or BGZF file.
struct checkpoint {
  bool is_set;
  uint64_t position;               // of the next byte that comes out
  uint64_t offset, member_offset;  // in the file
  struct gzip_place place;
  uint8_t history[INFLATION_HISTORY];  // ends with the member's content so far
};

struct reader_type {
  // One bounded step. However it ends, `*got` good bytes were written, which may be none.
  // PROGRESS_DONE is the end of the bytes. No read follows that, or a failure.
  enum progress (*read)(struct reader *reader, uint8_t *to, size_t room, size_t *got,
                        struct failure *failure);
  // Optional. One bounded step toward the checksum that covers all the bytes given but the last
  // `unused`. It may follow the end or a failure, and no read follows it.
  enum progress (*verify)(struct reader *reader, uint64_t unused, struct failure *failure);
  void (*close)(struct reader *reader);

  // Only for a reader that can work in parallel. `defer` passes over more than `overlap` bytes, or
  // declines. The reader's next bytes are then the last `overlap` of those. The room belongs to the
  // reader until `complete` has put the bytes there, or `*got` of them if it fails.
  bool (*defer)(struct reader *reader, uint8_t *to, size_t room, size_t overlap,
                struct deferred *deferred);
  bool (*complete)(const struct reader *reader, const struct deferred *deferred, uint8_t *to,
                   size_t *got, struct failure *failure);
  size_t least_chunk;

  // Only for gzip and BGZF, from a seekable origin. It is called until it is done, and the next
  // read then starts at the checkpoint. The reader must not have ended or failed.
  enum progress (*resume)(struct reader *reader, const struct checkpoint *checkpoint,
                          struct failure *failure);
  bool is_bgzf;

  // Optional: how far it has come in its origin.
  uint64_t (*offset)(const struct reader *reader);
};

// The first member of each stage's own struct.
struct reader {
  const struct reader_type *type;
  struct checkpoint *checkpoint;  // unless it is NULL or set, the reader sets it where it next can
};

static inline bool reader_owes_checkpoint(const struct reader *reader) {
  return reader->checkpoint && !reader->checkpoint->is_set;
}

// An origin's own bytes. It holds nothing, so it needs no closing.
struct plain_reader {
  struct reader reader;
  struct origin *origin;
  uint64_t offset;
};

struct plain_reader plain_reader_of(struct origin *origin, uint64_t offset);

// The origin must outlive the reader, and the caller closes any `*reader` that is set.
enum progress bgzf_open(struct origin *origin, struct reservation *reservation,
                        struct reader **reader, struct failure *failure);
enum progress zstd_open(struct origin *origin, struct reservation *reservation,
                        struct reader **reader, struct failure *failure);
