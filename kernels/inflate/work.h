// What the steps of an inflation hand to one another. inflate.h has the model.
#pragma once

#include "kernels/inflate/inflate.h"
#include "kernels/inflate/warp.h"

enum {
  CELL_BITS = 8 * 8192,
  // Zeros follow the input, so that a header or a round that starts in it needs no bounds.
  INPUT_PADDING = 16384,
  // A segment's tokens lie where its bits do. Streams with shorter tokens are left to the caller.
  BITS_PER_TOKEN = 4,
  // One warp does all of a segment, so these bound the time of a call.
  SEGMENT_MOST_BITS = 8 << 19,
  SEGMENT_MOST_SIZE = 4 << 20,
};

#define NO_START UINT32_MAX

// A match has its length in the low bits and its distance above them. A literal has the length 1,
// and its byte in place of a distance.
enum { TOKEN_SHIFT = 16, TOKEN_LENGTH = (1 << TOKEN_SHIFT) - 1 };

// How far the decoding from one start got. It always ends in front of a whole block or member.
struct segment {
  uint32_t start, end;  // in bits
  uint32_t part;        // that begins at `end`
  uint32_t token_count, size;
  uint32_t reach;  // how many bytes in front of it its matches need
  uint32_t trailer_count;
  uint32_t member_begin;  // in its output, behind the last trailer; or 0
  uint32_t bgzf_size;     // of a member at `start`
};

// The end of a member.
struct trailer {
  uint32_t cell, rank;  // of its segment, and among that one's trailers
  uint32_t offset;      // in the input
  uint32_t position;    // in its segment's output
  uint32_t crc, size;   // as it states them
  uint32_t next_bgzf_size;
};

struct decoding {
  const uint32_t *words;  // the input, and its padding
  uint32_t bit_count, cell_count;
  uint32_t first_bit, first_part;
  bool is_bgzf;
  uint32_t *starts;          // one for each cell, or NO_START
  struct segment *segments;  // likewise
  uint32_t *tokens;
  struct trailer *trailers;  // in any order
  uint32_t trailer_room;
  uint32_t *trailer_count;  // starts as 0, and may pass the room
};

// Sets all but the pointers.
static inline struct decoding decoding_of(const struct inflation *inflation) {
  const uint32_t least_member = 256, bits = 8 * inflation->input_size;
  struct decoding decoding = {NULL,
                              bits,
                              bits / CELL_BITS + 1,
                              inflation->place.bit,
                              (uint32_t)inflation->place.part,
                              inflation->is_bgzf,
                              NULL,
                              NULL,
                              NULL,
                              NULL,
                              inflation->input_size / least_member + 64,
                              NULL};
  return decoding;
}

static inline size_t decoding_word_count(const struct decoding *decoding) {
  return (decoding->bit_count / 8 + INPUT_PADDING) / sizeof(uint32_t);
}

static inline size_t decoding_token_room(const struct decoding *decoding) {
  return decoding->bit_count / BITS_PER_TOKEN + 1;
}

// A segment of the chain. Positions count the output. resolve.h says what a group is.
struct link {
  uint32_t first_token, token_count;
  uint32_t begin, end;
  uint32_t group_begin, group_end;
  bool has_references;
};

// What lies of one member in the output.
struct content {
  uint32_t end;
  uint32_t crc;  // starts as 0, and crc.h adds to it
};

struct writing {
  const uint32_t *tokens;
  const struct link *links;
  uint32_t link_count, group_links;  // in all, and in each group but the last
  bool has_references;               // or else the tokens give bytes, and there are no symbols
  uint16_t *symbols;
  uint8_t *output;
  uint32_t size;
  struct content *contents;
  uint32_t content_count;
  uint32_t first_crc;  // of what precedes the output in its first member
};
