// Where results go: standard output, or a file that appears whole or not at all.
//
// A failed write is remembered, and later writes do nothing; each call that can fail reports it.
#pragma once

#include <limits.h>

#include "client/lib/error.h"

enum { SINK_BUFFER_SIZE = 256 << 10 };

struct sink {
  int fd;
  const char *name;  // for errors
  bool is_atomic;    // it writes a temporary file, which will replace `target`
  char target[PATH_MAX], temporary[PATH_MAX];
  struct sink *older;  // among the atomic sinks
  int cause;           // the errno of the first failed write, or 0
  size_t used;
  char buffer[SINK_BUFFER_SIZE];
};

// `path` is NULL or "-" for standard output. The sink must last as long as the program.
bool sink_open(struct sink *sink, const char *path, struct cleave_error *error);

// Large writes go out from where they are, with no copy.
void sink_write(struct sink *sink, const void *bytes, size_t size);

// Makes room for `size` bytes at the buffer's end. The caller adds what it wrote to `used`.
char *sink_reserve(struct sink *sink, size_t size);

bool sink_flush(struct sink *sink, struct cleave_error *error);

bool sink_close(struct sink *sink, struct cleave_error *error);

// Gives a closed, atomic sink's file its name.
bool sink_publish(struct sink *sink, struct cleave_error *error);

// Removes the files that were not published. A signal that ends the program does so too.
void sinks_discard(void);
