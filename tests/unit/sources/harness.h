// Reads an input through a source as a job would, and checks every chunk against the contract.
#pragma once

#include "daemon/sources/source.h"
#include "tests/support/test.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

// A growing run of bytes.
struct bytes {
  uint8_t *data;
  size_t size, capacity;
};

void bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_add_text(struct bytes *bytes, const char *text);
void bytes_free(struct bytes *bytes);

// Lines that compress to about a half.
struct bytes bytes_random(size_t size, uint64_t seed);

enum way {
  WAY_FILE,  // from an offset, and to an end short of the file's
  WAY_MEMORY,
  WAY_DEVICE,  // host memory that is read through `copy`
  WAY_FEED,    // a large circle, kept full
  WAY_DRIP,    // a small circle, given a few bytes only when the source is blocked
  WAY_COUNT,
  WAY_OFFLOADED,  // a file, with a device that inflates and at times has no memory
};

struct source_options options_default(void);

// An open source, with what it reads from.
struct input {
  struct source *source;
  struct source_options options;
  struct bytes bytes;  // borrowed
  enum way way;
  struct feed feed;
  uint8_t *circle;

  // The source's memory. Each request for more is refused once, if `is_stingy`.
  uint64_t reserved, most_reserved;
  size_t requests;
  bool is_stingy, was_refused;

  size_t allocations, on_device;  // that were asked of the device, and bytes that it holds
};

// How the device of WAY_OFFLOADED behaves. Starts as zeros.
extern struct device_habits {
  size_t refusals;  // of the first allocations
  uint64_t share;
} device_habits;

void input_open(struct input *input, enum way way, struct bytes bytes,
                struct source_options options);
void input_close(struct input *input);
const struct head *input_read_head(struct input *input);

// Writes up to `most` more bytes to a feed, or ends it if all are written.
void input_feed(struct input *input, size_t most);

// Reads the head, and then chunks of up to `most` bytes that stop at `end`. Nothing may fail.
void input_read_to(struct input *input, uint64_t end, size_t most);

// Calls source_finish until it is done or fails.
bool input_finish(struct input *input, struct failure *failure);

// A piece with room for claims of up to `most` bytes. The caller frees its memory.
struct claim piece_for(size_t most);

// All that a job would learn.
struct reading {
  struct head head;  // without the header, which is below
  struct bytes header;
  struct bytes content;    // from head.begin on, and in front of any fault
  struct failure failure;  // of kind FAILURE_NONE if all went well
  size_t chunks;
  size_t offloaded;  // bytes of the content
};

struct reading read_all(enum way way, struct bytes bytes, struct source_options options,
                        size_t most, uint32_t lookahead);
void reading_free(struct reading *reading);

// Both free the reading.
void expect_content(struct reading reading, const void *data, size_t size);
void expect_failure(struct reading reading, enum failure_kind kind, const char *words);
