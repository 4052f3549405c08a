// Writes a table job's result, in the form that suits where it goes.
#pragma once

#include "client/cli/table/ipc.h"
#include "client/cli/table/preview.h"

enum table_form { TABLE_AS_IPC, TABLE_AS_PREVIEW, TABLE_AS_SCHEMA };

struct table_writer {
  enum table_form form;
  struct sink *sink;
  const struct cleave_job *job;
  struct ArrowSchema schema;  // it has a `release` once it has come
  struct ipc_writer ipc;
  struct preview preview;
};

struct table_writer table_writer_for(const struct cleave_job *job, struct sink *sink,
                                     bool only_schema);

// Takes each batch of the result stream.
bool table_writer_add(struct table_writer *writer, const struct cleave_batch *batch,
                      struct cleave_error *error);

// Whether further rows would change nothing.
bool table_writer_is_full(const struct table_writer *writer);

// Call one of these two last: the first if the job is done or the writer is full.
bool table_writer_end(struct table_writer *writer, struct cleave_error *error);
void table_writer_abandon(struct table_writer *writer);
