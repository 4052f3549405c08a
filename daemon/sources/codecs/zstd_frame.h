// One small zstd frame of a seekable origin, measured or decoded whole by any thread.
// Neither says what is wrong with a frame: that is for the serial reader.
#pragma once

#include "daemon/sources/origins/origin.h"

// A smaller frame costs more to find than it gains, and a larger one makes chunks too large.
enum { ZSTD_FRAME_LEAST = 16 * 1024, ZSTD_FRAME_MOST = 2 * 1024 * 1024 };

struct zstd_frame {
  uint64_t offset, end;  // in the origin
  size_t size;           // of the content
};

// Walks the frame's headers. False unless it is whole, and the serial reader must get `size` bytes
// from it or fail.
bool zstd_frame_measure(const struct origin *origin, uint64_t offset, uint64_t max_window,
                        struct zstd_frame *frame);

// Decodes the frames from `offset` on that hold exactly `skip + size` bytes, and keeps the last
// `size`. The first frame must be no larger than that, and hold all that is skipped.
bool zstd_frames_decode(const struct origin *origin, uint64_t offset, size_t skip, uint8_t *to,
                        size_t size);
