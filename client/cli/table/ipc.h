// Writes a table in one of Arrow's IPC formats: the stream, or the file.
//
// A stream is a row of messages: the schema, a batch in each of the others, and an empty one last.
// A message is a marker, its metadata's size, the metadata, and a body of the arrays' buffers. A
// file is such a stream between two signatures, with a footer that says where each batch lies.
//
// Readers take a stream that stops between two messages for a whole table. So each message's marker
// goes out with the message in front of it: if the command fails or is killed, its reader fails
// too.
#pragma once

#include "client/cli/sink.h"
#include "client/cli/table/flatbuffer.h"
#include "client/include/cleave_arrow.h"

struct ipc_writer {
  struct sink *sink;
  bool is_file;
  const struct ArrowSchema *schema;
  int64_t position;  // in the output
  struct flatbuffer metadata;
  struct ipc_block *blocks;  // for a file's footer
  size_t block_count, block_capacity;
};

// These fail only for lack of memory: the sink remembers a failed write. The schema has passed
// arrow_schema_check, and lasts until the end.
bool ipc_writer_begin(struct ipc_writer *writer, const struct ArrowSchema *schema,
                      struct cleave_error *error);

// The batch is not a slice: each of its arrays has an offset of 0.
bool ipc_writer_add(struct ipc_writer *writer, const struct ArrowArray *batch,
                    struct cleave_error *error);

bool ipc_writer_end(struct ipc_writer *writer, struct cleave_error *error);

void ipc_writer_destroy(struct ipc_writer *writer);
