// Writes records from batches, which may end inside a record.
//
// Some formats learn only at the end of the input that the last record is bad, as with an open
// quote. For those an unfinished record is held back, so that only whole records are written.
#pragma once

#include "client/cli/command.h"
#include "client/cli/sink.h"

enum { MAX_DELIMITER_SIZE = 255 };

struct record_writer {
  struct sink *sink;
  bool adds_ending;
  char ending;

  uint64_t limit;  // on a record's size where records are held back, else 0
  uint64_t count;  // of whole records written
  bool too_long;   // the next one passed the limit

  // Where many files are written in a row.
  struct cleave_bytes terminator;  // that a file's last record must have, or none
  bool takes_cr;                   // in its place
  char tail[MAX_DELIMITER_SIZE];   // the last bytes written, at its end
  size_t tail_size;
};

// `format` is the report's.
struct record_writer record_writer_for(const struct command *command, const char *format,
                                       struct sink *sink, enum cleave_stream stream);

bool record_writer_add(struct record_writer *writer, const struct cleave_batch *batch,
                       struct cleave_error *error);

// Ends a file's last record, so that the next file's first does not run on from it.
void record_writer_end_file(struct record_writer *writer);
