// A job's input, as a run of chunks: a file, a feed or a buffer, decompressed and decoded.
//
// Only workers call these, since any may block on a file. Calls on one source never overlap, except
// that any number of source_fill may run beside one another and beside source_claim.
// Positions count the bytes that come out, from the input's start.
#pragma once

#include "daemon/base/progress.h"
#include "daemon/sources/origins/feed.h"
#include "kernels/chunk.h"
#include "kernels/inflate/inflate.h"
#include "kernels/machine/compile.h"

#define SIZE_UNKNOWN UINT64_MAX

struct source_options {
  bool detect_compression;
  const char *encoding;  // an iconv name, or NULL
  bool has_virtual_range;
  uint64_t virtual_begin, virtual_end;  // the end is UINT64_MAX if not given
  uint64_t max_zstd_window;             // bounds an xz dictionary too
  uint64_t most_chunk;  // that zstd may ask for to use many cores; with 0 it keeps to one

  // If set, the source asks here to hold `size` bytes in all, before it allocates them. While the
  // answer is no, it gives what it has and then is blocked; each later call asks again. A smaller
  // size tells of memory that was freed, and must succeed. The last is 0, from source_close. A fill
  // never asks. Not counted: 12 KiB for the source itself, and under 512 KiB while a call runs.
  bool (*reserve)(void *context, uint64_t size);
  void *context;

  bool gives_positions;    // so a byte-order mark must not select an encoding unasked
  bool default_delimiter;  // `delimited` with none given: text, so a UTF-16 or UTF-32 mark counts

  uint32_t traits;     // of the format or machine: enum trait
  const char *format;  // NULL for a machine. "jsonl" may stand for any JSON format:
  bool chooses_json;   // then the head chooses one
  const char *path;    // the input is the array under these keys of a JSON document; or NULL
  uint64_t skip_lines;
  bool header;
  uint32_t fields;         // 0 if not given
  bool count_fields;       // the job needs head->fields, even if a pipe must wait for it
  bool pads;               // so with no header, the widest row gives that count
  struct dialect dialect;  // the head chooses the separator if it is empty
  bool has_quote;          // the dialect's quote is the user's, and not the default
  bool only_splits;        // rows are told apart, and no field is looked at
  bool resumes_version_1;  // the head must come out as it did when that carry was made
  bool is_for_table;       // source_peek will be called
  bool may_be_json;        // nothing has said that it is CSV, so what starts as JSON does is JSON
  const char *csv_flag;    // one that was given and that JSON would refuse, or NULL
  uint64_t max_record_size;
  bool is_piece;  // more input follows in another job, so the head must lie within this
};

// What the start of the input says. It is the same for every range, and lives as long as its
// source.
struct head {
  uint64_t begin;  // where the program begins: past all framing, the header included
  uint64_t lines;  // how many line ends (LF, CRLF or CR) stand in front of `begin`
  uint64_t size;   // of the whole input, or SIZE_UNKNOWN
  bool seekable;
  bool file_positions;      // false once bytes are decompressed or decoded
  bool in_place;            // chunks point into a memory source, so a claim needs no memory
  size_t least_chunk;       // smaller claims work, but waste time
  uint64_t packed_size;     // of gzip that a GPU could inflate, or else 0
  const char *compression;  // "none", "gzip", "bgzf", "zstd", "xz" or "bzip2"
  const char *encoding;     // that the bytes are decoded from, or NULL
  const char *format;       // the options', or the one that was chosen
  bool is_json;             // it is one of the three JSON formats
  struct dialect dialect;
  uint32_t fields;      // the expected count, or 0
  uint32_t title_rows;  // passed over in front of the header
  struct text header;   // the row, with its line end
  size_t header_content_size;
  uint64_t header_line;  // its first, from 1. The row ends at `begin`
  char warning[256];     // empty if there is none
};

// Memory that the caller keeps alive. If `copy` is set it is on the device, and read through that.
struct source_memory {
  const uint8_t *data;
  size_t size;
  bool (*copy)(void *context, void *to, const void *from, size_t size, struct failure *failure);
  void *context;
};

// Whether it is well formed, as `source_options.path` must be.
bool source_vet_path(const char *path, struct failure *failure);

struct source;

// These touch no input and so never block. `options` must outlive the source. A file source owns
// `fd` from the call on, and reads a regular file from `offset` to `end`.
struct source *source_open_file(int fd, uint64_t offset, uint64_t end,
                                const struct source_options *options, struct failure *failure);
struct source *source_open_feed(struct feed *feed, uint64_t size_or_unknown,
                                const struct source_options *options, struct failure *failure);
struct source *source_open_memory(struct source_memory memory, const struct source_options *options,
                                  struct failure *failure);
void source_close(struct source *source);

// Reads the head. Once it is done, the next claim starts at head->begin.
enum progress source_read_head(struct source *source, const struct head **head,
                               struct failure *failure);

// For `is_for_table`, between the head and the first seek or claim: the bytes from head->begin on.
// They are `size` at least, unless the input ends or is damaged sooner, and last until the next
// call.
enum progress source_peek(struct source *source, size_t size, struct chunk *chunk,
                          struct failure *failure);

// Moves the next claim of a seekable source to a position from head->begin to head->size.
void source_seek(struct source *source, uint64_t position);

// A device that inflates. Its calls may come from many threads.
struct offloader {
  uint8_t *(*allocate)(void *context, size_t size);  // NULL if there is no room for now
  void (*free)(void *context, uint8_t *memory, size_t size);
  bool (*copy)(void *context, void *to, const void *from, size_t size, struct failure *failure);
  bool (*inflate)(void *context, struct inflation *inflation, struct failure *failure);
  void *context;
  uint64_t share;  // of its memory, if many files are inflated side by side; or else 0
};

// For a head with a `packed_size`, before the first claim. Any chunk may then lie on the device.
void source_offload(struct source *source, struct offloader offloader);

// One chunk in the making. The caller sets `memory` to source_claim_size(most) bytes, unless
// the head says `in_place`. The chunk's data is then aligned to a page.
struct claim {
  uint8_t *memory;
  bool for_upload;  // a device reads it next, so it need not be in this core's cache

  // For a source that offloads.
  size_t memory_size, most_on_device;
  bool drains;  // set by the source: no claim may follow until all chunks so far are done with

  struct chunk chunk;
  uint64_t likely_size;  // of a compressed input's content, by its ratio so far; or 0
  uint64_t notes[6];     // from the claim to the fill
};

size_t source_claim_size(size_t most);

// Takes the next 1 to `most` bytes, in order, and sets all of claim->chunk. At the end of the input
// it gives a chunk with `ends` and nothing `after`, which may be empty. A feed with nothing more
// yet gives what it has, less `lookahead` bytes. Bytes in front of damage are given before the
// failure.
enum progress source_claim(struct source *source, size_t most, uint32_t lookahead,
                           struct claim *claim, struct failure *failure);

// Puts a claimed chunk's bytes and margins in place: the part of reading that runs in parallel.
// On failure the chunk is cut to the bytes in front of the damage, which may be none.
bool source_fill(struct source *source, struct claim *claim, struct failure *failure);

// Fails if a file was rewritten since the first read. No fill may be running.
bool source_is_unchanged(const struct source *source, struct failure *failure);

// Says whether the claimed bytes before `end` can be trusted. It reads on to the checksum that
// covers the last of them, and fails if a file was rewritten since the first read. Call it before a
// job succeeds, with no fill running. No claim may follow.
enum progress source_finish(struct source *source, uint64_t end, struct failure *failure);

// Starts a file or memory source over, for a second pass: its head is gone, and must be read again.
// source_finish then fails if the file was rewritten at any time since the first pass began.
void source_rewind(struct source *source);
