// Where results go: an open descriptor, a device, or a file that appears whole or not at all.
//
// A failed write is remembered, and later writes do nothing; each call that can fail reports it.
#pragma once

#include "client/cli/draft.h"

enum { SINK_BUFFER_SIZE = 256 << 10 };

struct sink {
  struct destination destination;
  struct draft draft;  // where that is a file
  int fd;
  int cause;  // the errno of the first failed write, or 0
  size_t used;
  char buffer[SINK_BUFFER_SIZE];
};

// Opens the sink's destination. The sink must last as long as the program.
bool sink_open(struct sink *sink, struct cleave_error *error);

// Whether nothing of it shows until it is published.
static inline bool sink_is_atomic(const struct sink *sink) {
  return sink->destination.kind == DESTINATION_FILE;
}

// Large writes go out from where they are, with no copy.
void sink_write(struct sink *sink, const void *bytes, size_t size);

// Control characters become \xHH, so that the text stays one field of one line.
void sink_write_escaped(struct sink *sink, const char *text, char ending);

// Makes room for `size` bytes at the buffer's end. The caller adds what it wrote to `used`.
char *sink_reserve(struct sink *sink, size_t size);

bool sink_flush(struct sink *sink, struct cleave_error *error);

bool sink_close(struct sink *sink, struct cleave_error *error);

// Gives a closed, atomic sink's file its name.
bool sink_publish(struct sink *sink, struct cleave_error *error);
