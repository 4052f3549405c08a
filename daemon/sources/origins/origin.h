// Where a source's raw bytes are kept: a file, a feed or memory.
//
// A new kind of source is a file that fills in an origin_type and calls source_create.
#pragma once

#include "daemon/sources/source.h"

// One read of this size serves the head of most jobs, and the whole of a small one.
enum { ORIGIN_FIRST_SIZE = 8192 };

struct origin;

// How much of an origin has arrived.
struct extent {
  uint64_t size;
  bool ended;
};

struct origin_type {
  // Copies bytes that have arrived. Unless they are on the device, a seekable origin's bytes can
  // be read by many threads at once.
  bool (*read)(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
               struct failure *failure);
  void (*close)(struct origin *origin);

  // Optional: `start` comes before the first read, and the others fail if bytes changed since then.
  // `recheck` takes one bounded step of a thorough look. `verify` takes a quick one.
  bool (*start)(struct origin *origin, struct failure *failure);
  enum progress (*recheck)(struct origin *origin, struct failure *failure);
  bool (*verify)(const struct origin *origin, struct failure *failure);

  // Optional: a quicker read, for bytes that go straight on to a device. It may decline.
  bool (*stage)(struct origin *origin, uint64_t offset, uint8_t *to, size_t size);

  // Only for an origin whose bytes come and go. One without these is seekable.
  struct extent (*extent)(const struct origin *origin);
  void (*release)(struct origin *origin, uint64_t offset);
};

// The first member of each kind's own struct.
struct origin {
  const struct origin_type *type;
  uint64_t size;  // or SIZE_UNKNOWN
  bool in_memory, on_device, started;
  const uint8_t *memory;

  size_t first_size;
  uint8_t first[ORIGIN_FIRST_SIZE];
};

// Allocates a kind's struct, of `struct_size` bytes, and sets up the origin at its start.
void *origin_create(size_t struct_size, const struct origin_type *type, uint64_t size,
                    struct failure *failure);

// Owns `origin` from the call on.
struct source *source_create(struct origin *origin, const struct source_options *options,
                             struct failure *failure);

// Reads the first bytes ahead where each read is costly. Comes before any other read.
// A second call does nothing.
bool origin_start(struct origin *origin, struct failure *failure);

bool origin_is_seekable(const struct origin *origin);
struct extent origin_extent(const struct origin *origin);
bool origin_read(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                 struct failure *failure);

// Likewise, for bytes that go straight on to a device.
bool origin_stage(struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                  struct failure *failure);

// Copies what has arrived of the `size` bytes at `offset`, and releases nothing. It is blocked if
// more of them may come.
enum progress origin_peek(const struct origin *origin, uint64_t offset, uint8_t *to, size_t size,
                          size_t *got, struct failure *failure);

// Says that no byte in front of `offset` will be read again.
void origin_release(struct origin *origin, uint64_t offset);

// Reads and releases what has arrived from `offset` on, up to `room`. It ends as a reader's read.
enum progress origin_take(struct origin *origin, uint64_t offset, uint8_t *to, size_t room,
                          size_t *got, struct failure *failure);
