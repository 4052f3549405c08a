// A deflate stream (RFC 1951), inflated in bounded steps.
//
// A step takes whole headers and symbols only, and the caller presents what is left of the input
// again. So all that is kept of the input is a count of bits. Output is made in the inflater's own
// buffer, behind the 32 KiB that a match can reach, so no match is ever split and wide copies
// always have room.
#pragma once

#include "daemon/sources/codecs/deflate/symbols.h"

enum { DEFLATE_HISTORY = 32 * 1024, INFLATER_BUFFER = DEFLATE_HISTORY + 64 * 1024 };

// What one step works on. It moves both ends on, past what it has used and made.
struct inflate_io {
  const uint8_t *in;
  size_t in_size;
  uint8_t *out;
  size_t room;  // at least 1
};

static inline void inflate_io_skip(struct inflate_io *io, size_t size) {
  io->in += size;
  io->in_size -= size;
}

struct inflater {
  enum { INFLATER_AT_HEADER, INFLATER_IN_STORED, INFLATER_IN_SYMBOLS, INFLATER_AT_END } state;
  unsigned used_bits;  // of the input's first byte
  bool has_fixed_tables;
  struct block_header header;  // its stored size counts down
  struct symbol_tables tables;

  size_t given, made;  // places in the buffer
  uint8_t buffer[INFLATER_BUFFER + SYMBOLS_OVERRUN];
};

// Once, and then `inflater_start` for each stream.
void inflater_init(struct inflater *inflater);
void inflater_start(struct inflater *inflater);

// Writes what a match can reach, so that it ends at `end`.
void inflater_copy_history(const struct inflater *inflater, uint8_t *end);

// Goes on at a block's start, or the stream's end, with such a history.
void inflater_resume(struct inflater *inflater, unsigned used_bits, const uint8_t *history_end,
                     size_t history_size, bool is_at_end);

// Works on one block at most. Any status but OK comes once all output in front of it is given.
enum inflate_status inflater_step(struct inflater *inflater, struct inflate_io *io);
