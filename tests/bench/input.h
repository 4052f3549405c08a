// The benchmark's inputs: seeded, varied, and made on all cores.
//
// An input is a row of blocks, each of whole records, so that blocks can be made and checked on
// their own. Their size is a prime, so their edges are not those of any engine's chunks or tiles.
#pragma once

#include "kernels/failure.h"
#include "tests/support/random.h"

enum { BLOCK_SIZE = 1000003 };

// What a record is written with.
struct pen {
  uint8_t *at;
  struct random random;
  size_t padding;  // bytes to add to this record's free text
};

struct content {
  void (*write_record)(const struct content *content, struct pen *pen);
  size_t longest;         // no record is longer, before padding
  const char *delimiter;  // for delimited text
  size_t mean;            // of its records' lengths
  const char *ends;       // if set, the input's first byte and its last
};

extern const struct content LINES_100, LINES_16, CRLF_100, WORD_100;
extern const struct content CSV, LOGS, NOISE;
extern const struct content ONLY_LINE_ENDS, NO_LINE_ENDS, ONLY_QUOTES, BAD_EVENTS;
extern const struct content EVENTS, MIXED_QUOTE_EVENTS, FLAWED_EVENTS, EVENT_ARRAY;

struct input {
  uint8_t *data;  // NULL until it is opened
  size_t size;
  int fd;  // -1 unless it is a file
  const struct content *content;
};

void input_open_memory(struct input *input, size_t size);

// A nameless file in `directory`, or with NULL in the page cache alone.
bool input_open_file(struct input *input, size_t size, const char *directory,
                     struct failure *failure);
void input_close(struct input *input);

// Does nothing if the input already has this content.
void input_fill(struct input *input, const struct content *content);

struct block {
  const uint8_t *data;
  size_t size;
  uint64_t position;
};

// The last block also has what would be left over.
size_t input_block_count(const struct input *input);
struct block input_block(const struct input *input, size_t i);
