// Inflates gzip on the GPU: one long member, or many, as in BGZF.
//
// The inflater takes only what it finds sound and can do in parallel, and stops in front of all
// else: damage, the input's end, a very long block. It gives no verdict. The caller goes on from
// that place, with more input or with a serial inflater, which says what is wrong.
//
// The input is cut into cells, and the steps are these:
//   find.h     looks in each cell for what may be the start of a block
//   segment.h  decodes from each such start to the next, which is a segment, into tokens
//   chain.h    keeps the segments that follow one another from the true start
//   copy.h     turns tokens into symbols: bytes, and references to what precedes the segment
//   resolve.h  replaces the references by bytes
//   crc.h      sums each member's bytes
// A wrong guess of a start is never reached by the chain, so it costs only time.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/failure.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { INFLATION_HISTORY = 32 * 1024, INFLATION_MOST_INPUT = 255 << 20 };

enum gzip_part { GZIP_HEADER, GZIP_BLOCK, GZIP_TRAILER };

// A place in a gzip file from which it can be read on. Zeros are a file's start.
struct gzip_place {
  enum gzip_part part;  // that begins here
  uint32_t bit;         // of the byte; only a block can begin inside one
  uint32_t crc;         // of the member's content so far
  uint64_t size;        // likewise
};

struct inflation {
  const uint8_t *input;  // on the host or the device
  uint32_t input_size;   // at most INFLATION_MOST_INPUT
  uint8_t *output;       // on the device, behind the member's content so far or its last 32 KiB
  uint32_t room;         // under 2 GiB. Bytes of it past `made` may be written too
  // It then takes only whole members that are blocks of BGZF, each with another one behind it.
  bool is_bgzf;
  struct gzip_place place;  // at the input's start, and afterwards at `used`

  uint32_t used, made;
  uint32_t member_offset;  // in the input, behind the last trailer that it took; or 0
};

// The most GPU memory that a call takes while it runs.
static inline uint64_t inflation_scratch_size(const struct inflation *inflation) {
  return 10 * (uint64_t)inflation->input_size + 2 * (uint64_t)inflation->room;
}

// Any thread may call these. This one fails only if the GPU does, or has no memory.
bool inflation_run(int device, struct inflation *inflation, struct failure *failure);

// Memory for input and output. It is quick to get, and holds what others have left there.
uint8_t *inflation_allocate(int device, size_t size, struct failure *failure);
void inflation_free(int device, uint8_t *memory);

#ifdef __cplusplus
}
#endif
