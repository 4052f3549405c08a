// Where results go: standard output, or a file that appears whole or not at all.
//
// A failed write is remembered, and later writes do nothing; sink_flush and sink_close report it.
#pragma once

#include <limits.h>

#include "client/lib/error.h"

enum { SINK_BUFFER_SIZE = 256 << 10 };

struct sink {
  int fd;
  const char *name;  // for errors
  bool is_atomic;    // it writes a temporary file, which will replace `target`
  char target[PATH_MAX];
  int cause;  // the errno of the first failed write, or 0
  size_t used;
  char buffer[SINK_BUFFER_SIZE];
};

// `path` is NULL or "-" for standard output. One sink can be open at a time.
bool sink_open(struct sink *sink, const char *path, struct cleave_error *error);

// Large writes go out from where they are, with no copy.
void sink_write(struct sink *sink, const void *bytes, size_t size);

// Makes room for `size` bytes at the buffer's end. The caller adds what it wrote to `used`.
char *sink_reserve(struct sink *sink, size_t size);

bool sink_flush(struct sink *sink, struct cleave_error *error);

// An atomic sink's file appears only if the output is `complete`.
bool sink_close(struct sink *sink, bool complete, struct cleave_error *error);
